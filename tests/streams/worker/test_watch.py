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
from tidings.state.decisions import Sizes


@pytest.mark.parametrize(("taste_for_popularity", "outcomes"), [(-3, ["activated", "demoted"]), (3, ["activated"])])
def test_a_model_that_falls_behind_trending_gives_way(idle_desk, monkeypatch, taste_for_popularity, outcomes):
    monkeypatch.setattr(watch, "_REST", 0)
    monkeypatch.setattr(watch, "JUDGE_SECONDS", 0.005)
    desk, rng, network = idle_desk, random.Random(0), Network.built_in()
    network.weights[F.READS_1H, LINEAR] = taste_for_popularity
    desk.use(model := small_model().with_ranker(network_arrays([network] * 2), FEATURE_NAMES))
    desk.start()
    desk.tell(*map(article, range(40)))
    for batch in range(8):
        desk.tell(*(act(f"u{batch}-{reader}", rng.choice([7, 7, 7, 8, 9])) for reader in range(50)))

    decisions = desk.run(list_decisions(desk.store))
    assert [decision.outcome for decision in decisions] == outcomes
    assert desk.list_of("u0-0")[0] in ("a7", "a8", "a9")
    assert due_at(decisions, Sizes(0, 0, 0), RetrainSettings()) == 0
    desk.use(model)
    assert desk.replica().engine.weighting == "learned"
