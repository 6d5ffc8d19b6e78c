import math

import msgspec
import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tidings.engine.engine import Engine
from tidings.engine.jit import rough
from tidings.engine.kinds import BITS
from tidings.engine.playback import Playback
from tidings.engine.ranking.network import UNITS, Network
from tidings.engine.ranking.signals import FEATURE_COUNT, FEATURE_NAMES, SIGNALS, F
from tidings.engine.ranking.weights import RankerWeights, network_arrays
from tidings.engine.settings import EngineSettings
from tidings.events import Article, Interaction, Request

seeds, sizes = st.integers(0, 2**32 - 1), st.sampled_from([3, 20, 150])
READERS = ("ann", "bo", "cy", "stranger")


def any_model(new_site, rng):
    shapes = [(FEATURE_COUNT, UNITS), UNITS, UNITS]
    ranges = np.sort(rng.normal(0, 3, (FEATURE_COUNT, 2)))
    networks = [Network(*(rng.normal(0, 0.2, shape) for shape in shapes), ranges) for _ in range(2)]
    return new_site.model(ranker=network_arrays(networks), ranker_features=FEATURE_NAMES)


def any_site(new_site, seed, size, is_in_order=False):
    """Random weights, and articles in every state, read in every way, sometimes before they come."""
    rng = np.random.default_rng(seed)
    site = new_site(any_model(new_site, rng))
    for number in range(size):
        site.now += float(rng.choice([0, 1, 600]))
        states = [{}, {}, {}, {"withdrawn": True}, {"expires_at": site.now + 900}, {"title": "The same headline"}]
        states += [] if is_in_order else [{"age": -1e6}, {"age": 1e6}]
        topic, section = rng.choice([*site.topics, "unknown"]), [None, "home", "world"][rng.integers(3)]
        site.publish(f"a{number}", topic, section=section, **states[rng.integers(len(states))])
        for _ in range(rng.integers(3)):
            site.do(READERS[rng.integers(3)], f"a{rng.integers(size)}", kind=list(BITS)[rng.integers(len(BITS))])
    return site


@given(seeds, sizes, st.sampled_from([1, 10, 200]))
def test_a_list_is_as_full_as_it_can_be_of_what_the_reader_may_get_best_first(new_site, seed, size, length):
    site = any_site(new_site, seed, size)
    articles = [event for event in site.log if isinstance(event, Article) and not event.withdrawn]
    live = {a.article_id for a in articles if a.published_at <= site.now < (a.expires_at or math.inf)}
    for user_id in READERS:
        own = [event for event in site.log if isinstance(event, Interaction) and event.user_id == user_id]
        allowed = live - {event.article_id for event in own if event.kind != "impression"}
        items = site.items(user_id, n=length)
        ids, scores = {item.article_id for item in items}, [item.score for item in items]
        assert ids <= allowed
        assert len(ids) == len(items) == min(length, len(allowed))
        assert np.isfinite(scores).all()
        assert scores == sorted(scores, reverse=True)


@given(seeds, sizes, st.data())
def test_an_answer_does_not_change_when_later_events_are_removed(new_site, seed, size, data):
    site, events = any_site(new_site, seed, size, is_in_order=True), []
    for number, event in enumerate(site.log):
        if isinstance(event, Interaction) and number % 5 == 0:
            events.append(Request(str(number), event.user_id, event.at))
        events.append(event)

    def answers(events):
        playback = Playback(Engine(site.engine.model, EngineSettings()))
        return [playback.answer(request) for request in playback.requests(events)]

    shorter = answers(events[: data.draw(st.integers(0, len(events)))])
    assert shorter == answers(events)[: len(shorter)]


@given(seeds, sizes)
def test_a_list_does_not_depend_on_the_others_in_its_batch(new_site, seed, size):
    site = any_site(new_site, seed, size)
    alone = [site.items(user_id) for user_id in READERS]
    batch = site.engine.readers(READERS, list(map(site.playback.roster.records.get, READERS)), site.now)
    assert [ranking.items for ranking in site.engine.rank(batch, site.now)] == alone


@pytest.mark.parametrize("is_given", [False, True])
def test_kernels_score_as_the_network_that_training_fits(new_site, is_given):
    site = any_site(new_site, seed=4, size=100)
    engine, reader = site.engine, site.reader("ann")
    rows, _ = engine.features(reader, site.now)
    rows, features = engine.features(reader, site.now, rows if is_given else None)
    ids = engine.catalogue.ids[rows].tolist()
    expected = dict(
        zip(ids, Network.of(RankerWeights.of(engine.model).networks[int(is_given)]).score(features), strict=True)
    )
    scores = site.scores("ann", *ids) if is_given else {item.article_id: item.score for item in site.items("ann")}
    assert len(scores) >= 10
    assert scores == pytest.approx({article_id: expected[article_id] for article_id in scores}, abs=1e-3)


def test_every_feature_belongs_to_one_signal():
    assert sorted(feature for features in SIGNALS.values() for feature in features) == list(F)


def test_rough_logarithms_and_powers_are_good_to_one_percent():
    both = numba.njit(lambda x: (rough.log(math.exp(x)), rough.exp(np.float32(x))))
    for x in np.linspace(-30, 30, 2001):
        assert both(x) == (pytest.approx(x, abs=0.01), pytest.approx(math.exp(x), rel=0.01))
    assert both(0.0) == (0, 1)


@pytest.mark.parametrize("dropped", [[], [F.READS_1H, F.LIKE_LONG_TERM, F.HISTORY]])
def test_features_are_found_by_name_and_one_that_a_model_lacks_has_no_effect(new_site, dropped):
    site = any_site(new_site, seed=4, size=100)
    arrays = site.engine.model.ranker
    arrays["weights"][:, dropped] = 0
    kept = [feature for feature in reversed(F) if feature not in dropped]
    older = {name: arrays[name][:, kept] for name in ("weights", "ranges")}
    lists = []
    for ranker, names in (arrays, FEATURE_NAMES), (arrays | older, [FEATURE_NAMES[feature] for feature in kept]):
        other = new_site(new_site.model(ranker=ranker, ranker_features=names))
        other.log, other.now = site.log, site.now
        lists.append(other.items("ann"))
    assert len(lists[0]) == 10
    assert lists[0] == lists[1]


def test_an_explained_list_is_the_same_list(new_site):
    site = any_site(new_site, seed=4, size=100)
    explained = site.items("ann", explain=True)
    assert all(item.reasons for item in explained)
    assert [msgspec.structs.replace(item, reasons=None) for item in explained] == site.items("ann")
