"""Counts the interactions that name an article of the same files."""

import zlib
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from tidings.events import Article, Interaction
from tidings.files.entries import Entry

MAX_IDS = 1_000_000


class Matches:
    """Past `MAX_IDS` it follows only the ids that a hash picks, so that a dump of any size fits in memory."""

    def __init__(self) -> None:
        self._known: dict[str, None] = {}  # in order, so that the examples in a message are always the same
        self._named: Counter[str] = Counter()
        self._one_in = 1

    def add(self, entries: Sequence[Entry]) -> None:
        named = [event.article_id for _, _, event in entries if type(event) is Interaction and event.article_id]
        self._named.update(self._picked(named))
        if len(named) < len(entries):
            known = [event.article_id for _, _, event in entries if type(event) is Article]
            self._known |= dict.fromkeys(self._picked(known))
        if len(self._known) + len(self._named) > MAX_IDS:
            self._one_in *= 4
            self._known = dict.fromkeys(self._picked(list(self._known)))
            self._named = Counter({name: self._named[name] for name in self._picked(list(self._named))})

    @property
    def disjoint(self) -> bool:
        """There are articles and interactions, and they share no id."""
        return bool(self._known and self._named) and self._known.keys().isdisjoint(self._named)

    def __str__(self) -> str:
        total = self._named.total()
        if not total:
            return "there are no interactions"
        if not self._known:
            return "0% of the interactions match an article, as the files hold no articles"
        sampled = " sampled" if self._one_in > 1 else ""
        unknown = [name for name in self._named if name not in self._known]
        if self.disjoint:
            alike = (name for name in islice(self._known, 10_000) if name in unknown[0] or unknown[0] in name)
            known = max(alike, key=len, default=next(iter(self._known)))
            return (
                f"none of {total:,}{sampled} interactions names a known article (0% match: {unknown[0]!r:.80} against "
                f"{known!r:.80}); choose columns that agree with --columns article_id=COLUMN, "
                r"or take the id out of a longer text as in --id-pattern '/(\d+)'"
            )
        matched = total - sum(self._named[name] for name in unknown)
        share = f"{matched * 1000 // total / 10:g}%"  # rounded down, so that 100% means all
        example = f"; {unknown[0]!r:.80} is one that is unknown" if unknown else ""
        return f"{share} of the interactions match an article ({matched:,} of {total:,}{sampled}){example}"

    def _picked(self, ids: list[str]) -> list[str]:
        return ids if self._one_in == 1 else [name for name in ids if zlib.crc32(name.encode()) % self._one_in == 0]
