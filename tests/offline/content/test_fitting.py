import itertools
import os
import subprocess
import sys

import msgspec
import pytest
from click.testing import CliRunner

from offline.content import fit_content
from offline.content.reads import reading_histories
from offline.settings import ENGLISH_MODEL, TrainSettings
from offline.training import current_articles, train
from tidings.cli import main
from tidings.errors import TidingsError
from tidings.events import Article, Interaction
from tidings.models import NOISE, Model


def titled(*titles):
    return [Article(str(number), title) for number, title in enumerate(titles)]


def test_updates_are_merged_and_withdrawn_articles_dropped():
    events = [
        *titled("First", "Second", "Third"),
        Article("0", body="More"),
        Article("1", withdrawn=True),
        Article("2", withdrawn=True),
        Article("2", withdrawn=False),
        Article("never published", section="World"),
    ]
    assert [article.text for article in current_articles(events)] == ["First\nMore", "Third"]


def test_histories_hold_distinct_reads_of_known_articles():
    done = [("2", "click"), ("0", "impression"), ("1", "dislike"), ("2", "like"), ("9", "click"), ("3", "share")]
    interactions = [Interaction("ann", *each) for each in done] + [Interaction("bo", "0")]
    assert reading_histories(titled(*"abcd"), interactions) == [[2, 3]]


@pytest.mark.parametrize("readers", [0, 120])
def test_english_gets_the_english_model(make_site, readers):
    site = make_site(readers=readers)
    model = fit_content(site.articles, site.interactions, TrainSettings())
    assert model.embedder.encoder.source == ENGLISH_MODEL
    assert bool(model.info.encoder_scores) == bool(readers)


def test_digests_for_titles_get_no_sentence_model():
    info = fit_content(titled(*(f"{number**9:024x}" for number in range(100, 160))), [], TrainSettings()).info
    assert (info.encoder, "codes" in info.encoder_reason) == ("ngrams", True)


def test_a_clear_winner_of_the_trial_is_chosen(site):
    """Readers follow a code at the end of each text, past what the sentence encoder reads."""
    articles = [
        Article(article.article_id, "the same old opening words as ever", body=f"desk{subject}")
        for article, subject in zip(site.articles, site.subjects, strict=True)
    ]
    info = fit_content(articles, site.interactions, TrainSettings(sentence_tokens=8)).info
    assert info.encoder != "sentence"
    assert info.encoder_scores[info.encoder] > info.encoder_scores["sentence"] + 0.3


def test_the_paper_recipe_defaults_to_lda(site):
    model = train([*site.articles, *site.interactions], TrainSettings(recipe="paper"))
    assert (model.recipe, model.info.encoder, model.cluster_count) == ("paper", "lda", 12)
    assert model.info.trained_until == site.interactions[-1].at


@pytest.mark.parametrize("encoder", ["auto", "lda", "topicvec", "ngrams"])
def test_five_articles_are_enough(make_site, encoder):
    site = make_site(count=5)
    model = fit_content(site.articles, site.interactions, TrainSettings(encoder=encoder))
    assert set(model.embed(site.texts).clusters) == {0, 1}


def test_articles_with_no_words_train_along_as_noise(site):
    model = fit_content([*site.articles, *titled("???", "🎉")], [], TrainSettings(encoder="lda"))
    assert model.embed(["???"]).clusters == [NOISE]
    assert model.info.noise_share == pytest.approx(2 / 402, abs=1e-4)


@pytest.mark.parametrize(
    ("articles", "settings", "message"),
    [
        ([], {}, "at least 5 articles"),
        (titled(*["Same story"] * 100), {}, "the input has 1"),
        (titled(*"?!.,;"), {}, "no words"),
        (titled(*(f"Same story{mark}" for mark in "?!.,;")), {"encoder": "lda"}, "too alike"),
        (titled(*(f"Story {n}{n}" for n in range(6))), {"encoder": "ngrams", "clusterer": "hdbscan"}, "needs 10"),
        (titled(*(f"Story {n}{n}" for n in range(6))), {"sentence_model": "./absent"}, "no sentence model"),
    ],
)
def test_what_cannot_be_trained_says_why(articles, settings, message):
    with pytest.raises(TidingsError, match=message):
        fit_content(articles, [], TrainSettings(**settings))


def test_an_all_noise_clustering_is_an_error(fit):
    with pytest.raises(TidingsError, match=r"no clusters .*--clusterer kmeans"):
        fit(encoder="ngrams", clusterer="hdbscan", min_cluster_share=0.45, hdbscan_dimensions=32)


@pytest.fixture
def log(site, tmp_path):
    lines = [
        msgspec.json.encode({"type": type(event).__name__.lower(), **msgspec.to_builtins(event)})
        for event in [*site.articles, *site.interactions]
    ]
    (tmp_path / "log.jsonl").write_bytes(b"\n".join(lines))
    return tmp_path / "log.jsonl"


def test_the_same_input_and_seed_give_the_same_model_in_any_process(log, tmp_path):
    def arguments(out, seed):
        return [
            "train",
            str(log),
            "--out",
            str(tmp_path / out),
            "--recipe=paper",
            "--encoder=topicvec",
            f"--seed={seed}",
        ]

    command = [sys.executable, "-m", "tidings", *arguments("apart", 0)]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": "7"}, text=True)
    for out, seed in ("here", 0), ("other", 1):
        assert CliRunner().invoke(main, arguments(out, seed)).exit_code == 0
    apart, here, other = (Model.load(tmp_path / out) for out in ("apart", "here", "other"))
    assert apart.id in printed
    assert apart.to_bytes() == here.to_bytes()
    assert here.embedder.topics.table.tobytes() != other.embedder.topics.table.tobytes()


@pytest.mark.parametrize("option", ["--word-vectors", "--sentence-model"])
def test_an_option_that_the_encoder_ignores_is_pointed_out(log, tmp_path, option):
    result = CliRunner().invoke(main, ["train", str(log), "--out", str(tmp_path / "m"), "--recipe=paper", option, "x"])
    assert (result.exit_code, result.stderr.count("Warning")) == (0, 1)
    assert f"does not use {option}" in result.stderr


def test_training_reports_its_progress_outside_a_terminal(log, tmp_path, monkeypatch):
    monkeypatch.setattr("offline.content.progress.monotonic", itertools.count().__next__)  # a second an item
    result = CliRunner().invoke(main, ["train", str(log), "--out", str(tmp_path / "m"), "--recipe=paper"])
    lines = [line for line in result.stderr.splitlines() if "LDA" in line]
    assert lines == [f"Fitting LDA: {done} of 60 updates" for done in range(0, 60, 10)]


def test_a_bad_destination_is_refused_before_the_input_is_read(log):
    result = CliRunner().invoke(main, ["train", "absent.jsonl", "--out", str(log.parent)])
    assert (result.exit_code, result.output.count("\n")) == (1, 1)
    assert "is not a model" in result.output
