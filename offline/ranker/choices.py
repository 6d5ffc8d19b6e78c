"""Finds the moments in a log at which a reader chose some articles over others."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import inf
from typing import NamedTuple

import numpy as np

from tidings.engine.kinds import IS_BOUNCE, bits_of
from tidings.events import NOT_READS, Article, Event, Interaction, time_of

MOST_READS, MOST_SHOWINGS = 80_000, 30_000
MOST_PER_READER = 300  # so that a bot does not teach the ranker its habits
MOST_WANTED = 5
_SAME_MOMENT = 2.0
RECENT_SHARE = 0.15  # a choice this share of the log older is e times less likely to be kept


class Choice(NamedTuple):
    position: int  # of the first event that gives the outcome away
    user_id: str
    wanted: list[str]
    shown: list[str] | None  # None where the reader chose from the whole catalogue


def choices_in(events: Sequence[Event], rng: np.random.Generator) -> list[Choice]:
    """First reads, and lists of impressions with a read among them: a bounded sample, in order."""
    reads: list[Choice] = []
    done: set[tuple[str, str]] = set()
    published: dict[str, float] = {}
    list_starts: dict[tuple[str, str], int] = {}
    shown: defaultdict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    clicked: defaultdict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    for position, event in enumerate(events):
        if isinstance(event, Article) and event.published_at:
            published[event.article_id] = event.published_at
        if not isinstance(event, Interaction):
            continue
        pair, start = (event.user_id, event.article_id), position
        if event.request_id:  # a click's own impression would give it away
            start = list_starts.setdefault((event.user_id, event.request_id), position)
        if event.request_id and event.kind != "dislike":
            outcomes = shown if event.kind == "impression" else clicked
            outcomes[event.user_id, event.request_id].setdefault(event.article_id, position)
        if event.kind not in NOT_READS and pair not in done:
            done.add(pair)
            # An article that is dated by its first read would teach that whatever is new and unread gets read.
            is_dated_by_it = (time_of(events[start]) or inf) < published.get(event.article_id, 0) + _SAME_MOMENT
            if event.kind != "publish" and not is_dated_by_it:
                reads.append(Choice(start, event.user_id, [event.article_id], None))
    bounces = _bounces(events)
    reads = sorted((each for each in reads if (each.user_id, each.wanted[0]) not in bounces), key=_position)

    showings = []
    for key, clicks in clicked.items():
        if wanted := [article_id for article_id in clicks if article_id in shown[key]]:
            position = min(*shown[key].values(), *clicks.values())
            showings.append(Choice(position, key[0], wanted[:MOST_WANTED], list(shown[key])))
    showings.sort(key=_position)
    return sorted(_sample(reads, MOST_READS, rng) + _sample(showings, MOST_SHOWINGS, rng), key=_position)


def _bounces(events: Sequence[Event]) -> set[tuple[str, str]]:
    reads = [event for event in events if isinstance(event, Interaction) and event.kind not in NOT_READS]
    kinds: defaultdict[tuple[str, str], int] = defaultdict(int)
    for event, bits in zip(reads, bits_of(reads), strict=True):
        kinds[event.user_id, event.article_id] |= bits
    return {pair for pair, bits in kinds.items() if IS_BOUNCE[bits]}


def _position(choice: Choice) -> int:
    return choice.position


def _sample(choices: list[Choice], most: int, rng: np.random.Generator) -> list[Choice]:
    luck = rng.gumbel(size=len(choices)) + np.linspace(0, 1 / RECENT_SHARE, len(choices))
    kept: list[Choice] = []
    by_reader: Counter[str] = Counter()
    for choice in map(choices.__getitem__, np.argsort(-luck).tolist()):
        if len(kept) == most:
            break
        by_reader[choice.user_id] += 1
        if by_reader[choice.user_id] <= MOST_PER_READER:
            kept.append(choice)
    return kept
