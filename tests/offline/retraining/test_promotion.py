import pytest
from msgspec.structs import replace

from offline.retraining.promotion import Active, judge_candidate
from offline.retraining.schedule import due_at
from offline.retraining.settings import RetrainSettings
from tidings.engine.settings import HOUR, EngineSettings
from tidings.events import time_of
from tidings.models import Model
from tidings.models.info import ModelInfo
from tidings.state.decisions import Decision, Sizes, Training

BLIND = Model(id="blind", recipe="paper", info=ModelInfo(articles=120))
SIZES = Sizes(100, 5000, 100)
TRAINED = Decision("promoted", "", training=Training(0, 0, 100, 5000, 0, 0, SIZES, 1), at=1000)


def judge(events, active, trained_until, candidate):
    """The decision, and the events that the candidate was fitted on."""
    fitted = []

    def fit(training):
        fitted.extend(training)
        return candidate

    return judge_candidate(events, Active(active, trained_until), fit, EngineSettings(), 50, 100)[1], fitted


def test_a_better_candidate_is_promoted_and_a_worse_one_is_not(newsroom, pair_models):
    events, good = newsroom.events(300, reads_each=5), pair_models[0]
    better, _ = judge(events, BLIND, 0, good)
    worse, _ = judge(events, good, 0, BLIND)
    assert (better.outcome, worse.outcome) == ("promoted", "declined")
    assert better.scores.candidate == worse.scores.active > worse.scores.candidate == better.scores.active
    assert worse.scores.low < worse.scores.high < 0
    assert judge(events, good, 0, good)[0].outcome == "promoted"


@pytest.mark.parametrize("seen", [0, 200, 240])
def test_neither_model_was_trained_on_the_reads_that_decide(newsroom, pair_models, seen):
    events = newsroom.events(300, reads_each=5)
    trained_until = newsroom.articles[seen].published_at
    decision, fitted = judge(events, BLIND, trained_until, pair_models[0])
    assert trained_until < max(map(time_of, fitted)) < decision.scores.since
    assert decision.scores.reads >= 100


@pytest.mark.parametrize(("new_articles", "outcome"), [(10, "declined"), (120, "promoted")])
def test_without_traffic_a_model_stays_until_it_is_outgrown(newsroom, pair_models, new_articles, outcome):
    events = newsroom.events(120, reads_each=5)
    trained_until = time_of(events[-1])
    events += newsroom.events(new_articles)
    decision, fitted = judge(events, BLIND, trained_until, pair_models[0])
    assert (decision.outcome, decision.scores, fitted) == (outcome, None, events)


def test_articles_that_came_after_all_the_reads_are_not_held_out(newsroom, pair_models):
    events = newsroom.events(120, reads_each=10) + newsroom.events(1000)
    decision, fitted = judge(events, BLIND, 0, pair_models[0])
    assert (decision.outcome, fitted) == ("promoted", events)


def test_an_archive_that_arrives_late_outgrows_a_model(newsroom, pair_models):
    assert judge(newsroom.events(1000), BLIND, newsroom.now, pair_models[0])[0].outcome == "promoted"


def failed(at):
    return Decision("failed", "", at=at)


@pytest.mark.parametrize(
    ("decisions", "sizes", "due"),
    [
        ([], SIZES, 0),
        ([Decision("activated", "", at=5)], SIZES, 0),
        ([TRAINED], Sizes(199, 9999, 199), 1000 + 6 * HOUR),
        ([TRAINED], replace(SIZES, article_records=200), 0),
        ([TRAINED], replace(SIZES, catalogue=200), 0),
        ([TRAINED], replace(SIZES, interaction_records=10_000), 0),
        ([TRAINED, Decision("activated", "", at=2000)], SIZES, 2000 + 6 * HOUR),
        ([TRAINED, failed(2000)], Sizes(999, 0, 0), 2060),
        ([TRAINED, failed(2000), failed(2100), failed(2300)], SIZES, 2540),
        ([failed(2000)] * 200, SIZES, 2000 + 6 * HOUR),
        ([TRAINED, Decision("rolled back", "", at=2000)], Sizes(999, 0, 0), 2000 + 24 * HOUR),
        ([TRAINED, Decision("rolled back", "", at=2000), Decision("activated", "", at=2001)], Sizes(999, 0, 0), 0),
    ],
)
def test_the_schedule(decisions, sizes, due):
    assert due_at(decisions, sizes, RetrainSettings()) == due
