"""Plays a log through the live engine, and notes what the ranker would have seen just before each choice."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from offline.content.progress import progress
from offline.ranker.appeal import Appeal
from offline.ranker.choices import Choice
from tidings.engine.engine import Engine
from tidings.engine.jit.kernel import Array
from tidings.engine.playback import Playback
from tidings.engine.ranking.network import LINEAR, Network
from tidings.engine.ranking.signals import FEATURE_COUNT, F
from tidings.engine.settings import EngineSettings
from tidings.events import Event, Request, time_of
from tidings.models import Model

WIDTH = 32
SHOWN_RIVALS = 4  # a long list of impressions weighs no more, so that its whole order counts and not only its top
_LIKELY = 0.7 * Network.built_in().weights[:, LINEAR]  # softened, since the built-in weights are only a guess


class Examples(NamedTuple):
    """One row for each article chosen, oldest first: that article, then some of those passed over."""

    features: Array
    offsets: Array  # ln(how many articles each stands for); minus infinity pads a short row
    were_shown: Array  # whether the row comes from impressions

    def only(self, rows: Array | slice) -> "Examples":
        return Examples(*(part[rows] for part in self))


def collect_examples(
    model: Model,
    events: Sequence[Event],
    choices: Sequence[Choice],
    appeal: Appeal,
    settings: EngineSettings,
    rng: np.random.Generator,
) -> Examples:
    most = sum(len(choice.wanted) for choice in choices)
    features = np.zeros((most, WIDTH, FEATURE_COUNT), np.float16)
    offsets, were_shown = np.full((most, WIDTH), -np.inf, np.float32), np.zeros(most, bool)
    playback, count = Playback(Engine(model, settings)), 0
    for request in playback.requests(_with_requests(events, choices)) if choices else ():
        choice = choices[int(request.request_id)]
        seen, is_wanted = _seen(playback, choice, appeal)
        if is_wanted.all() or not is_wanted.any():
            continue
        others, others_offsets = (_some_shown if choice.shown else _some)(seen[~is_wanted], rng)
        for wanted in seen[is_wanted]:
            features[count, 0], features[count, 1 : len(others) + 1] = wanted, others
            offsets[count, 0], offsets[count, 1 : len(others) + 1] = 0, others_offsets
            were_shown[count] = choice.shown is not None
            count += 1
    return Examples(features, offsets, were_shown).only(slice(count))


def _with_requests(events: Sequence[Event], choices: Sequence[Choice]) -> Iterator[Event]:
    asked = defaultdict(list)
    for number, choice in enumerate(choices):
        asked[choice.position].append(Request(str(number), choice.user_id, time_of(events[choice.position])))
    for position, event in enumerate(progress("Playing the log", "events", events)):
        yield from asked.get(position, ())
        yield event


def _seen(playback: Playback, choice: Choice, appeal: Appeal) -> tuple[Array, Array]:
    """Each candidate's features, and whether it was chosen."""
    catalogue, shown = playback.engine.catalogue, None
    if choice.shown is not None:
        shown = catalogue.rows_of(choice.shown)
        shown = shown[catalogue.is_dated(shown)]
    rows, features = playback.engine.features(playback.reader(choice.user_id), playback.now, shown)
    features[:, F.APPEAL] = appeal.unseen(catalogue.tables.vectors[rows], catalogue.tables.listings["published"][rows])
    return features, (rows[:, None] == catalogue.rows_of(choice.wanted)).any(axis=1)


def _some_shown(passed_over: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    kept = rng.permutation(passed_over)[: WIDTH - 1]
    return kept, np.full(len(kept), np.log(min(1, SHOWN_RIVALS / len(kept))))


def _some(passed_over: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """A priority sample that favours likely articles. With its offsets, it gives the whole softmax's sum on average."""
    if len(passed_over) < WIDTH:
        return passed_over, np.zeros(len(passed_over))
    likely = passed_over @ _LIKELY
    priorities = likely + rng.standard_exponential(len(likely))
    order = np.argsort(-priorities)
    kept, threshold = order[: WIDTH - 1], priorities[order[WIDTH - 1]]
    return passed_over[kept], np.maximum(threshold - likely[kept], 0)
