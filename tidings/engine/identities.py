"""Who is who, and what they have chosen. What the events add up to does not depend on their order of arrival.

The exceptions guard against mixing up two people. Of two claims to an id, the first to arrive stands; and two ids
that each have others merged into them are taken for two accounts.
"""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from msgspec import Struct
from msgspec.structs import replace

from tidings.engine.preferences import Preferences
from tidings.engine.readers import Readers, merged_record
from tidings.engine.settings import DAY
from tidings.events import IDENTITY_KINDS, MAX_CHOICES, Article, Event, Interaction
from tidings.selectors import Where

MAX_IDS = 1000  # of one reader
_STALE_SECONDS = 400 * DAY  # browsers keep no cookie for longer
_MOST_CHOOSERS = 4  # ids whose choices stand side by side


class Choice(Struct, frozen=True, omit_defaults=True):
    """What one `preferences` event said."""

    at: float
    follow: tuple[Where, ...] = ()
    mute: tuple[Where, ...] = ()


class Identity(Struct, omit_defaults=True):
    """Of an id that has been merged into an account, or of a reader who has other ids or has made choices."""

    user_id: str
    account: str = ""
    merged: dict[str, float] = {}
    """Their other ids, and since when each has been theirs."""
    choices: dict[str, Choice] = {}
    """By the id that they were made under."""

    def chosen(self) -> tuple[list[Where], list[Where]]:
        """What they follow, and what they mute."""
        newest_first = sorted(self.choices.values(), key=lambda choice: -choice.at)
        return _distinct(each.follow for each in newest_first)[:MAX_CHOICES], _distinct(
            each.mute for each in newest_first
        )

    def events(self) -> Iterator[Interaction]:
        """Those that add up to it."""
        for other, at in self.merged.items():
            yield Interaction(self.user_id, kind="identify", at=at, previous_id=other)
        for user_id, choice in self.choices.items():
            yield Interaction(user_id, kind="preferences", at=choice.at, follow=choice.follow, mute=choice.mute)

    def choose(self, user_id: str, choice: Choice) -> None:
        """The latest choice replaces those of the ids that were the reader's when they made it. The others stand."""
        if user_id not in self.choices or choice.at >= self.choices[user_id].at:
            self.choices[user_id] = choice
        (last_id, last), *earlier = sorted(self.choices.items(), key=lambda each: (-each[1].at, each[0]))
        joined = self.merged.get(last_id, 0)
        standing = [(other, each) for other, each in earlier if last.at < max(joined, self.merged.get(other, 0))]
        self.choices = dict([(last_id, last), *standing][:_MOST_CHOOSERS])


@dataclass
class Roster:
    """Some readers' records and identities, by id. With each id, it must have the account that it was merged into."""

    records: dict[str, bytes | None] = field(default_factory=dict)
    identities: dict[str, Identity] = field(default_factory=dict)

    def account(self, user_id: str) -> str:
        """The id under which this reader's record is."""
        while (identity := self.identities.get(user_id)) and identity.account:
            user_id = identity.account
        return user_id

    def accounts(self, user_ids: Sequence[str]) -> Sequence[str]:
        return list(map(self.account, user_ids)) if self.identities else user_ids

    def identity(self, user_id: str) -> Identity:
        """Of their account."""
        return self.identities.get(account := self.account(user_id)) or Identity(account)

    def ids(self, user_id: str) -> list[str]:
        """All of this reader's, with the account's first."""
        identity = self.identity(user_id)
        return list(dict.fromkeys([identity.user_id, *identity.merged, user_id]))

    def readers(self, user_ids: Sequence[str], model_id: str = "") -> Readers:
        readers = Readers.join(user_ids, list(map(self.records.get, self.accounts(user_ids))), model_id)
        if not self.identities:
            return readers
        accounts = {user_id: self.account(user_id) for user_id in user_ids if user_id in self.identities}
        chosen = {user_id: Preferences.of(*self.identity(user_id).chosen()) for user_id in accounts}
        preferences = {user_id: each for user_id, each in chosen.items() if each}
        return dataclasses.replace(readers, preferences=preferences, accounts=accounts)

    def keep(self, accounts: Readers) -> None:
        self.records.update(zip(accounts.user_ids, accounts.records(), strict=True))

    def apply(self, event: Interaction, was_accepted: bool = False) -> str | None:
        """An `identify` or `preferences` event that has its time. Returns the cause, if it is refused."""
        identity, at = self.identity(event.user_id), event.at or 0
        if event.kind == "preferences":
            identity.choose(event.user_id, Choice(at, event.follow or (), event.mute or ()))
        elif (previous := event.previous_id or "") != self.account(previous) or previous == identity.user_id:
            return None
        elif identity.merged and self.identity(previous).merged and not was_accepted:
            return "Both ids have others merged into them, so they are taken for two accounts - at `$.previous_id`"
        elif len(identity.merged) + len(self.ids(previous)) >= MAX_IDS and not self._drop_oldest_id(identity, at):
            return f"A reader has at most {MAX_IDS:,} ids - at `$.previous_id`"
        else:
            self._merge(self.identity(previous), identity, max(at, identity.merged.get(event.user_id, 0)))
        self.identities[identity.user_id] = identity
        return None

    def _drop_oldest_id(self, account: Identity, now: float) -> bool:
        """Only one that was merged so long ago that its cookie and its events are gone."""
        oldest = min(account.merged, key=account.merged.__getitem__, default="")
        if is_stale := account.merged.get(oldest, now) < now - _STALE_SECONDS:
            del account.merged[oldest]
            self.identities.pop(oldest, None)
        return is_stale

    def _merge(self, other: Identity, account: Identity, at: float) -> None:
        for user_id, since in (other.merged | {other.user_id: at}).items():
            account.merged[user_id] = max(at, since)
            if user_id in self.records or user_id == other.user_id:  # the rest find the account through `other`
                self.identities[user_id] = Identity(user_id, account.user_id)
        for user_id, choice in other.choices.items():
            account.choose(user_id, choice)
        self.records[account.user_id] = merged_record(
            self.records.get(account.user_id), self.records.get(other.user_id)
        )
        self.records[other.user_id] = None


def ids_in(events: Iterable[Interaction]) -> list[str]:
    return list(dict.fromkeys(name for event in events for name in (event.user_id, event.previous_id) if name))


def under_accounts(events: Sequence[Event]) -> Sequence[Event]:
    """A log to learn from: each reader has one id throughout, and the events that are about no article are gone."""
    roster, said = Roster(), [each for each in events if type(each) is Interaction and each.kind in IDENTITY_KINDS]
    if not said:
        return events
    for event in said:
        roster.apply(event)
    return [
        event if isinstance(event, Article) else replace(event, user_id=roster.account(event.user_id))
        for event in events
        if not (isinstance(event, Interaction) and event.kind in IDENTITY_KINDS)
    ]


def _distinct(lists: Iterable[Sequence[Where]]) -> list[Where]:
    return list({repr(where): where for each in lists for where in each}.values())
