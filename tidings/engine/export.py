"""All that a reader's record holds, in plain values."""

from typing import Annotated

from msgspec import Meta, Struct

from tidings.engine.catalogue.index import MISSING, find_all
from tidings.engine.engine import Engine
from tidings.engine.identities import Roster
from tidings.engine.jit.kernel import Array
from tidings.engine.kinds import BITS, FROM_LIST, LEFT, STAYED
from tidings.engine.readers import labels_of
from tidings.selectors import Where


class HeldInteraction(Struct, omit_defaults=True):
    article_id: Annotated[str | None, Meta(description="Null if only a digest of the id is left.")]
    kind: str
    at: Annotated[int, Meta(description="Of the reader's latest interaction with the article, or latest impression.")]
    digest: str | None = None
    times: Annotated[int | None, Meta(description="Of an impression: how often it was shown.")] = None
    from_list: Annotated[bool, Meta(description="Whether a list led to it.")] = False
    stayed: Annotated[bool | None, Meta(description="Whether they stayed for ten seconds, if that was sent.")] = None


class HeldPreferences(Struct):
    follow: list[Where]
    mute: list[Where]
    at: float | None


class HeldInterest(Struct):
    keywords: list[str]
    membership: float


class HeldTrial(Struct):
    experiment: str
    variant: str
    impressions: int
    clicks: int


class ReaderExport(Struct):
    """What Redis holds about one reader."""

    user_id: Annotated[str, Meta(description="Their account's.")]
    merged_ids: Annotated[dict[str, float], Meta(description="Their other ids, and when each was merged.")]
    preferences: HeldPreferences
    interactions: Annotated[list[HeldInteraction], Meta(description="Oldest first, one for each article and kind.")]
    interests: Annotated[list[HeldInterest], Meta(description="Worked out from the interactions.")]
    context_digests: Annotated[list[int], Meta(description="Their latest context's labels are kept only as these.")]
    experiments: list[HeldTrial] = []


def export_reader(engine: Engine, roster: Roster, user_id: str, now: float) -> ReaderExport:
    """As stored, and so with whatever is past retention but not yet swept."""
    identity, reader = roster.identity(user_id), roster.readers([user_id])
    entries, shown = reader.entries(0), reader.shown(0)
    interactions = [
        HeldInteraction(name, kind, at, digest, None, bool(kinds & FROM_LIST), _stayed(kinds))
        for (name, digest), (_, at, kinds) in zip(_names(engine, entries), entries.tolist(), strict=True)
        for kind, bit in BITS.items()
        if kinds & bit
    ]
    for (name, digest), (_, at, times) in zip(_names(engine, shown), shown.tolist(), strict=True):
        interactions.append(HeldInteraction(name, "impression", at, digest, times))
    membership = engine.current(reader, now).membership(0)
    return ReaderExport(
        identity.user_id,
        identity.merged,
        HeldPreferences(*identity.chosen(), max((choice.at for choice in identity.choices.values()), default=None)),
        sorted(interactions, key=lambda each: each.at),
        [HeldInterest(engine.model.keywords[cluster], value) for cluster, value in membership.items()],
        labels_of(reader.data)["hash"].tolist(),
    )


def _names(engine: Engine, rows: Array) -> list[tuple[str | None, str | None]]:
    """Each article's id, or else its key."""
    keys = rows["article"].copy()
    ids = [
        None if row == MISSING else engine.catalogue.ids[row] for row in find_all(engine.catalogue.tables.keys, keys)
    ]
    return [(name, None if name else f"{key % 2**64:016x}") for name, key in zip(ids, keys.tolist(), strict=True)]


def _stayed(kinds: int) -> bool | None:
    return bool(kinds & STAYED) if kinds & (STAYED | LEFT) else None
