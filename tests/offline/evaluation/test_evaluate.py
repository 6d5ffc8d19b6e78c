import json
import math
import random

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from offline.evaluation import summaries
from offline.evaluation.study import recipes_to_compare
from offline.settings import TrainSettings
from offline.training import train
from tidings.cli import main
from tidings.events import Article, Interaction, time_of

SMALL = ("--topic-count", 4, "--cluster-count", 4, "--max-requests", 150)


@pytest.fixture
def evaluate(event_file, tmp_path, monkeypatch):
    monkeypatch.setattr(summaries, "_MIN_TSNE_ARTICLES", math.inf)  # the browser tests draw the slow layout

    def run(events, *options):
        arguments = ["evaluate", event_file(events), "--out", tmp_path / "report.html", *SMALL, *options]
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        return result, json.loads((tmp_path / "report.json").read_bytes()) if result.exit_code == 0 else None

    return run


def headlines(table):
    return {row["name"]: row["metrics"][table["headline"]]["mean"] for row in table["rows"]}


def test_one_command_runs_every_model_through_every_protocol(site, evaluate):
    result, report = evaluate(site, "--encoder", "ngrams", "--own-articles", 6, "--other-articles", 40)
    paper, replay, impressions = map(headlines, report["tables"])
    names = ["learned", "lda+kmeans", "lda+hdbscan", "topicvec+kmeans", "topicvec+hdbscan"]
    assert [(model["name"], model["protocol"]) for model in report["models"]] == [(name, "replay") for name in names]
    assert report["featured"] == ["learned"]
    assert all(set(names) < set(table) for table in (paper, replay, impressions))
    assert abs(paper["random"]) < 0.1
    assert min(paper["original labels"], paper["lda+kmeans"], paper["learned"]) > 0.6
    assert replay["learned"] > replay["trending 1 h"] + 0.1
    assert impressions["original labels"] == 1
    assert report["tables"][0]["rows"][0]["hit_shares"][0] > 0.15
    assert all(sum(row["hit_shares"]) == pytest.approx(1) for row in report["tables"][2]["rows"])
    for row in report["tables"][1]["rows"]:
        assert sum(row["hit_shares"]) == pytest.approx(row["metrics"]["HR@10"]["mean"])
        assert 0 < row["coverage"] <= 1
        assert f"{row['metrics']['nDCG@10']['mean']:.3f}" in result.stdout


def test_a_log_too_small_for_the_papers_protocol_says_so_and_goes_on(site, evaluate):
    result, report = evaluate(site[:60], "--compare", "lda+kmeans")
    assert "The paper protocol was left out" in result.stdout
    assert "mind the intervals" in result.stdout
    assert [table["protocol"] for table in report["tables"]] == ["replay", "impressions"]
    replay = report["tables"][0]
    assert replay["slice_sizes"] == replay["rows"][0]["slices"] == {}
    assert 0 < replay["small_slices"]["new readers"] < 30


def test_without_reads_it_reports_topics_clusters_and_their_agreement_with_labels(site, evaluate):
    _, report = evaluate([event for event in site if isinstance(event, Article)], "--compare", "lda+kmeans")
    (model,) = report["models"]
    assert report["tables"] == []
    assert model["cluster_agreement"]["nmi"] > 0.8
    assert len(model["topics"]) == 4
    assert all(group["keywords"][0] in " ".join(group["headlines"]) for group in model["clusters"])


def test_a_model_that_cannot_be_trained_is_noted_and_the_rest_go_on(site, evaluate):
    articles = [event for event in site if isinstance(event, Article)][:50]
    result, report = evaluate(articles, "--compare", "lda+hdbscan,lda+kmeans", "--min-samples", 200)
    assert "lda+hdbscan could not be trained" in result.stdout
    assert [model["name"] for model in report["models"]] == ["lda+kmeans"]


def test_a_log_of_clicks_alone_is_evaluated(site, evaluate):
    _, report = evaluate([event for event in site if isinstance(event, Interaction)], "--protocols", "replay")
    scores = headlines(report["tables"][0])
    assert report["models"] == []
    assert scores["learned"] > scores["trending 24 h"] > 0


def test_given_vectors_are_evaluated_without_topics(site, evaluate):
    rng, sections = random.Random(0), sorted({event.section for event in site if isinstance(event, Article)})
    events = [
        replace(event, embedding=tuple(rng.gauss(name == event.section, 0.05) for name in sections))
        if isinstance(event, Article)
        else event
        for event in site
    ]
    _, report = evaluate(events, "--encoder", "given", "--compare", "learned", "--protocols", "replay")
    (model,) = report["models"]
    assert (model["encoder"], model["topics"], model["cluster_agreement"]["purity"]) == ("given", [], 1)


def test_if_no_model_can_be_trained_the_error_gives_the_cause(evaluate):
    result, _ = evaluate([Article("a", "Rates rise"), Article("b", "Shares fall")])
    assert "Error: no model could be trained: training needs at least 5 articles" in result.stderr


def test_a_trained_model_is_tested_only_on_what_came_after_its_training(site, evaluate, tmp_path):
    seen = site[: len(site) * 98 // 100]
    train(seen, TrainSettings(recipe="paper")).save(tmp_path / "model")
    options = ("--model", tmp_path / "model", "--own-articles", 6, "--other-articles", 40)
    result, report = evaluate(site, *options)
    later = [event for event in site if getattr(event, "kind", "") == "click" and event.at > time_of(seen[-1])]
    assert "The test period starts late" in result.stdout
    assert "left out of the paper protocol" in result.stdout
    assert report["featured"] == ["model"]
    assert str(tmp_path) not in (tmp_path / "report.html").read_text()
    assert report["tables"][0]["protocol"] == "replay"
    assert 0 < report["tables"][0]["requests"] <= len(later)

    result, _ = evaluate(seen, *options)
    assert result.exit_code == 1
    assert "leaves no later read to test it on" in result.stderr


def test_text_from_the_log_cannot_drive_the_terminal(site, evaluate):
    events = [replace(event, title=f"\x1b[2J{event.title}") for event in site if isinstance(event, Article)]
    result, _ = evaluate(events[:40], "--compare", "lda+\x1b[2Jkmeans")
    assert "--compare does not know" in result.stderr
    assert "\x1b" not in result.output


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--protocols", "live"], "choose from paper, replay, sessions, impressions"),
        (["--out", "figures.json"], "name the HTML file"),
        (["--trials", __file__], "holds no trials"),
        ([], "no articles with text, and too few reads"),
    ],
)
def test_mistakes_get_a_clear_error(evaluate, options, message):
    result, _ = evaluate([Interaction("ann", "a", "click", 1_700_000_000)], *options)
    assert result.exit_code != 0
    assert message in result.stderr


@pytest.mark.parametrize("command", ["evaluate", "tune"])
def test_results_neither_overwrite_the_input_nor_join_it(site, event_file, command):
    path = event_file(site[:30])
    result = CliRunner().invoke(main, [command, str(path), "--out", str(path)])
    assert "would overwrite the input" in result.stderr
    result = CliRunner().invoke(main, [command, str(path.parent), "--out", str(path.parent / "result.out")])
    assert "would be read as data" in result.stderr


def test_the_papers_recipe_compares_its_four_pairs_or_the_one_chosen():
    assert len(recipes_to_compare("", TrainSettings(recipe="paper"), has_models=False)) == 4
    one = TrainSettings(recipe="paper", encoder="topicvec", clusterer="hdbscan")
    assert recipes_to_compare("", one, has_models=False) == {"topicvec+hdbscan": one}
