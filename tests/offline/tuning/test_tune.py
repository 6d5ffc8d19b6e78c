import subprocess

import pytest
from click.testing import CliRunner

from offline.evaluation.intervals import Estimate
from offline.evaluation.protocols.splits import time_cut
from offline.evaluation.results import Trial
from offline.evaluation.timeline import Timeline
from offline.settings import TrainSettings
from offline.tuning import messages
from offline.tuning.files import read_trials
from offline.tuning.messages import SearchJob
from offline.tuning.search import best_trial, tune
from offline.tuning.settings import TuneSettings
from offline.tuning.trials import run_trials
from tidings.cli import main
from tidings.errors import TidingsError
from tidings.events import Article, Interaction
from tidings.models import Model


@pytest.fixture
def children(monkeypatch):
    started, start = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *args, **kw: started.append(start(*args, **kw)) or started[-1])
    return started


def invoke(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def test_train_takes_the_best_trial(site, event_file, tmp_path):
    events, out = event_file(site), tmp_path / "new folder" / "tuned.toml"
    invoke("tune", events, "--out", out, "--recipe", "paper", "--cluster-count", 1, "--tune-trials", 4, "--seed", 3)
    tuning = read_trials(out.with_name("tuned.trials.json"))
    first, best = tuning.trials[0], max(tuning.trials, key=lambda trial: trial.quality or 0)
    assert len({trial.settings for trial in tuning.trials}) == 4
    assert first.settings.cluster_count == 1
    assert (tuning.best, best.quality > first.quality) == (best.settings, True)
    assert best.scores.silhouette > 0
    assert best.scores.calinski_harabasz > 1
    assert tuning.seen_until < time_cut(Timeline(site))

    invoke("train", events, "--config", out, "--out", tmp_path / "model")
    assert TrainSettings(**Model.load(tmp_path / "model").info.settings) == tuning.best


def test_the_start_stays_unless_a_trial_is_clearly_ahead():
    def trial(quality, low):
        return Trial(settings=TrainSettings(), seconds=1, quality=quality, lead=Estimate(quality - 0.3, low, 1))

    failed = Trial(settings=TrainSettings(), seconds=1, failure="no clusters")
    start, lucky, ahead, further = trial(0.3, 0), trial(0.5, -0.01), trial(0.35, 0.03), trial(0.4, 0.01)
    assert best_trial([failed, start, lucky]) is start
    assert best_trial([start, lucky, ahead, failed, further]) is further


def test_kept_settings_stay_and_a_failed_trial_does_not_end_the_search(site):
    start = TrainSettings(recipe="paper", encoder="lda", clusterer="hdbscan", topic_count=4, min_samples=200)
    settings = TuneSettings(tune_trials=3, tune_keep="encoder, topic-count")
    trials = [finished.trial for finished in run_trials(SearchJob.of(site[:3000], start, settings))]
    assert "HDBSCAN" in trials[0].failure
    assert any(trial.quality for trial in trials[1:])
    assert {(trial.settings.encoder, trial.settings.topic_count) for trial in trials} == {("lda", 4)}


def test_the_search_can_start_from_automatic_settings(site):
    start = TrainSettings(recipe="paper", clusterer="hdbscan", topic_count=4, hdbscan_dimensions=0, cluster_count=0)
    first, second = run_trials(SearchJob.of(site[:3000], start, TuneSettings(tune_trials=2)))
    assert (first.trial.settings.encoder, first.trial.failure) == ("lda", None)
    assert second.trial.settings.hdbscan_dimensions > 0


def test_the_budget_stops_a_trial_that_is_still_running(site, children):
    with pytest.raises(TidingsError, match="raise --tune-seconds"):
        tune(site, TrainSettings(encoder="ngrams"), TuneSettings(tune_seconds=0.1))
    assert [child.returncode for child in children] == [-9]


def test_a_killed_search_names_the_cause_and_the_remedy(site, children):
    with pytest.raises(TidingsError, match=r"the search was killed, as when memory runs out; .* --since"):
        tune(site[:3000], TrainSettings(recipe="paper", topic_count=4), TuneSettings(), lambda *_: children[0].kill())


def test_without_reads_there_is_nothing_to_tune_by(site):
    with pytest.raises(TidingsError, match="too few reads"):
        tune([event for event in site if isinstance(event, Article)], TrainSettings(), TuneSettings())


def test_a_long_log_is_cut_to_its_latest_events_and_their_articles(site, monkeypatch):
    monkeypatch.setattr(messages, "MAX_INTERACTIONS", 500)
    events = SearchJob.of(site, TrainSettings(), TuneSettings()).events()
    interactions = [event for event in events if isinstance(event, Interaction)]
    articles = {event.article_id for event in events if isinstance(event, Article)}
    assert events[-500:] == site[-500:]
    assert len(interactions) == 500
    assert {event.article_id for event in interactions} <= articles
    assert len(articles) < 60
