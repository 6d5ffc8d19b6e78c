"""A log as arrays, for the protocols and the baselines."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from tidings.engine.jit.kernel import Array
from tidings.engine.kinds import BITS, FROM_LIST, IMPRESSION, READ
from tidings.events import Article, Event, Interaction, Request, time_of

_INTERACTION = np.dtype([("position", "i8"), ("at", "f8"), ("reader", "i8"), ("article", "i8"), ("kinds", "u1")])


class Timeline:
    """Events in time order, with articles and readers numbered. A position is an index into `events`."""

    def __init__(self, events: Sequence[Event]) -> None:
        self.events: list[Article | Interaction] = [event for event in events if not isinstance(event, Request)]
        self.times = np.maximum.accumulate(np.array([time_of(event) or 0 for event in self.events], np.float64))
        self.articles: dict[str, int] = {}
        self.readers: dict[str, int] = {}
        articles, readers = self.articles, self.readers
        self.article_at = np.array([articles.setdefault(event.article_id, len(articles)) for event in self.events], int)
        self.interactions = np.fromiter(
            (
                (
                    position,
                    event.at or self.times[position],
                    readers.setdefault(event.user_id, len(readers)),
                    articles[event.article_id],
                    BITS[event.kind] | (FROM_LIST if event.request_id else 0),
                )
                for position, event in enumerate(self.events)
                if isinstance(event, Interaction)
            ),
            _INTERACTION,
        )
        self.impressions = self.interactions[self.interactions["kinds"] & IMPRESSION != 0]

    @cached_property
    def first_interactions(self) -> Array:
        """Each reader's first read or dislike of each article."""
        actions = self.interactions[self.interactions["kinds"] & IMPRESSION == 0]
        firsts = np.unique(actions["reader"] * len(self.articles) + actions["article"], return_index=True)[1]
        return np.asarray(actions[np.sort(firsts)])

    @cached_property
    def reads(self) -> Array:
        """Without repeats."""
        return only_reads(self.first_interactions)

    @cached_property
    def publications(self) -> dict[int, int]:
        """The position at which each article first has a title."""
        positions: dict[int, int] = {}
        for position, event in enumerate(self.events):
            if isinstance(event, Article) and event.title is not None:
                positions.setdefault(self.articles[event.article_id], position)
        return positions

    @cached_property
    def list_starts(self) -> dict[tuple[str, str], int]:
        """By reader and `request_id`, the position of a list's first event, which may be a click."""
        starts: dict[tuple[str, str], int] = {}
        for position, event in enumerate(self.events):
            if isinstance(event, Interaction) and event.request_id:
                starts.setdefault((event.user_id, event.request_id), position)
        return starts

    def moment_of(self, position: int) -> int:
        """Where the reader chose the article of this read: before the list that led to it, if one did."""
        event = self.events[position]
        if isinstance(event, Interaction) and event.request_id:
            return self.list_starts[event.user_id, event.request_id]
        return position

    def before(self, time: float) -> list[Article | Interaction]:
        return self.events[: self.times.searchsorted(time)]

    def history(self, reader: int, position: int) -> Array:
        """A reader's `first_interactions` before a position, oldest first."""
        return self._by_reader.before(reader, position)

    @cached_property
    def _by_reader(self) -> "InteractionIndex":
        return InteractionIndex(self.first_interactions, self.first_interactions["reader"], len(self.readers))


class InteractionIndex:
    """Interactions grouped by a number, such as their reader's, each group in time order."""

    def __init__(self, interactions: Array, numbers: Array, count: int) -> None:
        self._interactions = interactions[numbers.argsort(kind="stable")]
        self._positions = self._interactions["position"].copy()
        self._starts = np.bincount(numbers + 1, minlength=count + 1).cumsum().tolist()

    def before(self, number: int, position: int) -> Array:
        start, end = self._starts[number : number + 2]
        return self._interactions[start : start + self._positions[start:end].searchsorted(position)]


def only_reads(interactions: Array) -> Array:
    return interactions.compress(interactions["kinds"] & READ != 0)
