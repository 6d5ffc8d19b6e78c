import random

import pytest

from offline.retraining.schedule import due_at
from offline.retraining.settings import RetrainSettings
from streams.worker import watch
from tests.support.desk import act, article, small_model
from tidings.engine.ranking.network import LINEAR, Network
from tidings.engine.ranking.signals import FEATURE_NAMES, F
from tidings.engine.ranking.weights import network_arrays
from tidings.registry.decisions import list_decisions
from tidings.state.decisions import Decision, Sizes


@pytest.fixture
def watched(idle_desk, monkeypatch):
    """`watched(taste)` starts a desk whose model gives popularity that weight."""
    monkeypatch.setattr(watch, "_REST", 0)
    monkeypatch.setattr(watch, "JUDGE_SECONDS", 0.005)

    def start(taste_for_popularity):
        network = Network.built_in()
        network.weights[F.READS_1H, LINEAR] = taste_for_popularity
        idle_desk.use(small_model().with_ranker(network_arrays([network] * 2), FEATURE_NAMES))
        idle_desk.start()
        idle_desk.tell(*map(article, range(40)))
        return idle_desk

    return start


def outcomes(desk):
    return [decision.outcome for decision in desk.run(list_decisions(desk.store))]


@pytest.mark.parametrize(("taste", "expected"), [(-3, ["activated", "demoted"]), (3, ["activated"])])
def test_a_model_that_falls_behind_trending_gives_way(watched, taste, expected):
    desk, rng = watched(taste), random.Random(0)
    for batch in range(8):
        clicks = [act(f"u{batch}-{reader}", rng.choice([7, 7, 7, 8, 9])) for reader in range(50)]
        desk.tell(*clicks)
        desk.tell(*(click | {"dwell_seconds": 60} for click in clicks))

    assert outcomes(desk) == expected
    assert desk.list_of("u0-0")[0] in ("a7", "a8", "a9")
    desk.use(desk.worker.replica.engine.model)
    assert (desk.replica().engine.weighting, outcomes(desk)[-1]) == ("learned", "activated")


def test_a_rush_on_one_story_demotes_nothing(watched):
    desk = watched(-3)
    for batch in range(8):
        desk.tell(*(act(f"u{batch}-{reader}", 7) for reader in range(50)))
    assert outcomes(desk) == ["activated"]


def test_a_sample_that_cannot_be_ranked_costs_no_list(watched, monkeypatch):
    desk = watched(3)
    monkeypatch.setattr(watch.Watch, "_try", lambda *_: 1 / 0)
    desk.tell(act("ada", 7))
    assert len(desk.list_of("ada")) == 10


def test_a_demotion_brings_a_training_at_once_but_not_twice_in_an_interval():
    first, second = (Decision("demoted", "", model, at=at) for model, at in (("m", 1e9), ("n", 1e9 + 60)))
    assert due_at([first, first], Sizes(0, 0, 0), RetrainSettings()) == 0
    assert due_at([first, second], Sizes(0, 0, 0), RetrainSettings()) == 1e9 + 6 * 3600
