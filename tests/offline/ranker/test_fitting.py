import math

import numpy as np
import pytest

from offline.ranker import choices, fit_ranker, log
from offline.ranker.appeal import Appeal
from offline.ranker.descent import _gradient, _losses, improve
from offline.ranker.examples import WIDTH, Examples, _some, collect_examples
from offline.ranker.fitting import FROM_READS, fit_networks
from offline.ranker.reads import Reads
from offline.settings import TrainSettings
from offline.training import _without_labels, train
from tidings.engine.ranking.network import LINEAR, UNITS, Network
from tidings.engine.ranking.signals import FEATURE_COUNT, SIGNALS, F
from tidings.engine.ranking.weights import RankerWeights, with_weighting
from tidings.engine.settings import DAY, HOUR, EngineSettings
from tidings.events import Interaction

SETTINGS = TrainSettings()


def contrary_site(new_site, with_impressions=False):
    """Each reader alternates between two topics, where the built-in weights expect more of the same."""
    site, rng, last, recent = new_site(), np.random.default_rng(0), {}, {"sport": [], "food": []}
    for step in range(150):
        site.now += 600
        for topic, ids in recent.items():
            ids.append(site.publish(f"{topic} {step}", topic))
        for user_id in map(str, rng.choice(100, 8, replace=False)):
            topic = last[user_id] = "food" if last.get(user_id) == "sport" else "sport"
            wanted, request_id = str(rng.choice(recent[topic][-3:])), f"list {len(site.log)}"
            if with_impressions:
                shown = recent["sport"][-3:] + recent["food"][-3:]
                site.do(user_id, *shown, kind="impression", request_id=request_id)
            site.do(user_id, wanted, request_id=request_id)
    return site


def topics_after_sport(new_site, model, events):
    """The first topic in a list, and in an order, for someone who has just read sport."""
    site = new_site(model)
    site.log, site.now = events.copy(), events[-1].at + 600
    site.do("new reader", "sport 149")
    candidates = [site.publish(f"{topic} 150", topic) for topic in ("sport", "food")]
    return site.list_for("new reader")[0].split()[0], next(iter(site.scores("new reader", *candidates))).split()[0]


@pytest.fixture(scope="module")
def events(new_site):
    return contrary_site(new_site).log


@pytest.fixture(scope="module")
def learned(new_site, events):
    return fit_ranker(new_site.model(), events, SETTINGS)


def test_it_learns_what_the_built_in_weights_get_wrong(new_site, events, learned):
    assert topics_after_sport(new_site, new_site.model(), events) == ("sport", "sport")
    assert topics_after_sport(new_site, learned, events) == ("food", "food")


def test_impressions_teach_a_network_of_their_own_and_lists_stay_good(new_site):
    events = contrary_site(new_site, with_impressions=True).log
    model = fit_ranker(new_site.model(), events, SETTINGS)
    assert not np.array_equal(*model.ranker["weights"])
    assert topics_after_sport(new_site, model, events) == ("food", "food")
    assert topics_after_sport(new_site, with_weighting(model, "built-in"), events) == ("sport", "food")


def test_the_seed_decides_the_model(new_site, events, learned):
    assert fit_ranker(new_site.model(), events, SETTINGS).id == learned.id
    assert fit_ranker(new_site.model(), events, TrainSettings(seed=1)).id != learned.id


def test_the_examples_follow_the_engine_settings(new_site, events, learned, monkeypatch):
    monkeypatch.setattr("offline.training.fit_content", lambda *_: new_site.model())
    assert train(events, SETTINGS, EngineSettings()).id == learned.id
    forgetful = train(events, SETTINGS, EngineSettings(max_reads=1))
    assert learned.ranker["weights"][0, F.READ_LATER].any()
    assert not forgetful.ranker["weights"][0, F.READ_LATER].any()


def test_signals_that_the_log_lacks_keep_their_built_in_effect(learned):
    absent = [*SIGNALS["dislikes"], *SIGNALS["click_rate"], *SIGNALS["section"]]
    np.testing.assert_array_equal(learned.ranker["weights"][0, absent], Network.built_in().weights[absent])


def test_signals_can_be_left_out(new_site, events):
    weights = fit_ranker(new_site.model(), events, SETTINGS, without=["similar", "interest"]).ranker["weights"]
    assert not weights[:, [*SIGNALS["similar"], *SIGNALS["interest"]]].any()
    assert weights[:, F.AGE, 1:].any()


@pytest.mark.parametrize("size", [0, 1, 2, 100])
def test_the_built_in_weights_stand_with_little_history(new_site, events, size):
    model = fit_ranker(new_site.model(), events[:size], SETTINGS)
    np.testing.assert_array_equal(RankerWeights.of(model).networks, RankerWeights.of(new_site.model()).networks)


def test_a_correction_that_does_not_validate_is_dropped():
    rng, base = np.random.default_rng(0), Network.built_in()
    features = rng.normal(0, 0.3, (1000, WIDTH, FEATURE_COUNT)).astype(np.float32)
    order = np.argsort(-base.score(features) - rng.gumbel(size=(1000, WIDTH)))  # readers whom `base` describes exactly
    examples = Examples(np.take_along_axis(features, order[..., None], 1), np.zeros((1000, WIDTH)), np.zeros(1000))
    assert improve(base, examples, FROM_READS, rng).network is None


def test_the_gradient_is_the_slope_of_the_loss():
    rng, shapes = np.random.default_rng(0), [(FEATURE_COUNT, UNITS), UNITS, UNITS]
    ranges = Network.built_in().ranges
    network = Network(*(rng.normal(0, 0.2, shape) for shape in shapes), ranges)
    change = Network(*(rng.normal(0, 1e-7, shape) for shape in shapes), 0 * ranges)
    change.output[LINEAR] = 0
    batch = Examples(rng.normal(size=(5, WIDTH, FEATURE_COUNT)), rng.normal(size=(5, WIDTH)), np.zeros(5))
    rise = _losses(Network(*map(np.add, network, change)), batch).mean() - _losses(network, batch).mean()
    assert sum(map(np.vdot, _gradient(network, batch), change)) == pytest.approx(rise, rel=1e-3)


def test_distillation_follows_the_ensembles_mean_score_and_not_the_outcomes():
    rng = np.random.default_rng(0)
    batch = Examples(rng.normal(size=(5, WIDTH, FEATURE_COUNT)), rng.normal(size=(5, WIDTH)), np.zeros(5))
    low, middle, high = (Network.built_in() for _ in range(3))
    low.weights[F.AGE, LINEAR] -= 1
    high.weights[F.AGE, LINEAR] += 1
    assert np.abs(_gradient(middle, batch, [low, high]).weights).max() < 1e-5
    assert _gradient(low, batch, [low, high]).weights[F.AGE, LINEAR] < -0.1


def test_a_sample_of_candidates_stands_for_them_all():
    rng = np.random.default_rng(0)
    candidates = rng.normal(0, 0.3, (200, FEATURE_COUNT))
    assert np.mean([np.exp(_some(candidates, rng)[1]).sum() for _ in range(1000)]) == pytest.approx(200, rel=0.03)


@pytest.mark.parametrize("is_click_first", [False, True])
def test_features_are_taken_before_the_outcome(site, is_click_first):
    ids = [site.publish(name) for name in "abc"]
    for kind in ("click", "impression")[:: 1 if is_click_first else -1]:
        site.do("ann", *(ids if kind == "impression" else ["b"]), kind=kind, request_id="list")
    rng, model = np.random.default_rng(0), site.engine.model
    found = choices.choices_in(site.log, rng)
    examples = collect_examples(model, site.log, found, Appeal.of(Reads.of(model, site.log)), EngineSettings(), rng)
    (features,) = examples.only(examples.were_shown).features
    assert features[:, F.UNREAD].tolist() == [1, 1, 1] + [0] * (WIDTH - 3)
    assert not features[:, [F.READS, F.SHOWN, F.HISTORY]].any()


def test_the_work_is_bounded_and_recent_and_no_bot_dominates(site, monkeypatch):
    monkeypatch.setattr(log, "MOST_EVENTS", 6000)
    monkeypatch.setattr(choices, "MOST_READS", 1000)
    site.publish("forgotten")
    site.crowd(4000, site.publish("named", age=60))
    site.crowd(4000, "named")
    site.do("bot", *map(str, range(2000)))
    events = log.recent_events(site.log)
    assert events == [site.log[1], *site.log[-6000:]]
    found = choices.choices_in(events, np.random.default_rng(0))
    people = [choice.position for choice in found if choice.user_id != "bot"]
    assert (len(found), len(people)) == (1000, 1000 - choices.MOST_PER_READER)
    assert np.median(people) > 2800


def test_nothing_is_learned_from_the_read_that_dates_an_article_or_from_a_bounce(site):
    site.do("first", site.publish("a"))
    site.now += 60
    site.do("bounced", "a", dwell_seconds=2)
    site.do("stayed", "a", "b", kind="impression", request_id="r")
    site.do("stayed", "a", request_id="r")
    site.do("shared", "a", dwell_seconds=2)
    site.do("shared", "a", kind="share")
    found = [choice for choice in choices.choices_in(site.log, np.random.default_rng(0)) if choice.shown is None]
    assert [(choice.user_id, choice.position) for choice in found] == [("stayed", 3), ("shared", 6)]


def test_a_network_stays_within_what_it_has_seen_and_gives_way_to_trending():
    rng = np.random.default_rng(0)
    features = np.zeros((3000, WIDTH, FEATURE_COUNT), np.float32)
    features[..., F.READS_1H], features[..., F.AGE] = rng.uniform(0, 5, (2, 3000, WIDTH))
    is_late = np.arange(3000)[:, None] >= 2550

    def fitted(taste):
        chosen_first = np.take_along_axis(features, np.argsort(-taste)[..., None], 1)
        return fit_networks(Examples(chosen_first, np.zeros((3000, WIDTH)), np.zeros(3000, bool)), (), rng)

    (network, _), scores = fitted(features[..., F.AGE])
    assert (scores.chosen, network.ranges[F.AGE].round().tolist()) == ("learned", [0, 5])
    network = fitted(features[..., F.READS_1H] - features[..., F.AGE] ** 2)[0][0]
    busy_day = np.zeros((2, FEATURE_COUNT), np.float32)
    busy_day[:, F.READS_1H] = 7, 8
    assert np.diff(network.score(busy_day)) > 0.1
    assert fitted(np.where(is_late, features[..., F.READS_1H], features[..., F.AGE]))[1].chosen == "trending"


def test_sections_do_not_tie_after_an_import_larger_than_training_saw():
    rng = np.random.default_rng(0)
    features = np.zeros((1000, WIDTH, FEATURE_COUNT), np.float32)
    features[..., F.SECTION_OUTPUT] = np.sort(rng.uniform(0, 3, (1000, WIDTH)))
    (network, _), _ = fit_networks(Examples(features, np.zeros((1000, WIDTH)), np.zeros(1000, bool)), (), rng)
    imported = np.zeros((2, FEATURE_COUNT), np.float32)
    imported[:, F.SECTION_OUTPUT] = 7, 8
    assert np.diff(network.score(imported)) < -0.1


def test_each_text_is_embedded_once(new_site, events, monkeypatch):
    model, texts = new_site.model(), []
    embed = type(model).embed
    monkeypatch.setattr(type(model), "embed", lambda self, some: texts.extend(some) or embed(self, some))
    fit_ranker(model, events[:100], SETTINGS)
    assert len(texts) == len(set(texts)) == sum(not isinstance(event, Interaction) for event in events[:100])


def test_lifespans_are_learned_by_cluster(site):
    site.crowd(500, site.publish("match", "sport", age=HOUR), site.publish("recipe", "food", age=4 * DAY))
    sport, unread, _, food, _ = Reads.of(site.engine.model, site.log).lifespans()
    assert (sport, food) == pytest.approx((HOUR, 4 * DAY), rel=0.15)
    assert sport < unread < food


def test_appeal_comes_from_other_articles_alone(site):
    for number in range(200):
        site.now += HOUR
        topic = site.topics[number % 4]
        site.crowd(10 if topic == "food" else 1, site.publish(str(number), topic))
    reads = Reads.of(site.engine.model, site.log)
    before = Appeal.of(reads)
    assert (reads.vectors @ before.weights).reshape(-1, 4).mean(axis=0).argmax() == site.topics.index("food")
    site.crowd(500, "100")
    after, article = Appeal.of(Reads.of(site.engine.model, site.log)), (reads.vectors[100], reads.published[100])
    assert reads.vectors[100] @ (after.weights - before.weights) > 0.1
    assert after.unseen(*article) == pytest.approx(before.unseen(*article), abs=0.03)


def test_the_paper_recipe_learns_only_rarity(site):
    for name, topic in (("match", "sport"), ("other match", "sport"), ("recipe", "food")):
        site.publish(name, topic)
    site.crowd(3, "match", "other match", "match")
    site.do("cook", "recipe", "match")
    site.do("critic", "recipe", kind="dislike")
    model = site.model(recipe="paper")
    assert fit_ranker(model, site.log, TrainSettings(recipe="paper", rarity=False)).ranker == {}
    (rarity,) = fit_ranker(model, site.log, TrainSettings(recipe="paper")).ranker.values()
    assert rarity[[0, 3]] == pytest.approx([math.log(1 + 4 / 4), math.log(1 + 4 / 1)])
    np.testing.assert_array_equal(fit_ranker(site.model(), site.log, SETTINGS).ranker["rarity"], rarity)


def test_the_content_model_does_not_see_the_outcomes_of_impressions(site):
    site.do("ann", "a", "b", "c")
    site.do("ann", "d", "e", kind="impression", request_id="list")
    site.do("ann", "d", request_id="list")
    site.do("ann", "f", request_id="list without impressions")
    assert [event.article_id for event in _without_labels(site.log) if event.kind == "click"] == list("abcf")
