import json
from unittest.mock import patch

import pytest
from click.testing import CliRunner

from tidings.cli import main
from tidings.events import Article, Interaction
from tidings.files import matching


@pytest.fixture
def tidings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "news.csv").write_text("ID,Headline,date,by\x1b[2J\n17,One\u202e\x9b,2024-01-15,ed\n", "utf-8")
    for name, ids in {"clicks.csv": [17, 17, 18], "paths.csv": ["/news/17"]}.items():
        (tmp_path / name).write_text("user,item,ts\n" + "".join(f"ann,{each},1705304520\n" for each in ids))
    return lambda line: CliRunner().invoke(main, line.split(), catch_exceptions=False)


REPORT = """\
news.csv: articles, from ID as article_id, Headline as title, date as published_at; unused: by [2J
clicks.csv: interactions, from user as user_id, item as article_id, ts as at; unused: none
read 1 articles, 3 interactions
dated 2024-01-15 00:00:00 to 2024-01-15 07:42:00 UTC
66.6% of the interactions match an article (2 of 3); '18' is one that is unknown
"""


def test_check_and_other_commands_say_how_files_are_read(tidings):
    assert tidings("check news.csv clicks.csv").stdout == REPORT
    assert tidings("simulate news.csv clicks.csv").stderr.startswith(REPORT)


def test_the_events_are_an_event_file_that_a_terminal_can_show(tidings, tmp_path):
    result = tidings("check news.csv clicks.csv --events")
    assert result.stderr == REPORT
    assert result.stdout.isascii()
    assert list(map(json.loads, result.stdout.splitlines()))[:2] == [
        {"type": "article", "article_id": "17", "title": "One\u202e\x9b", "published_at": 1705276800},
        {"type": "interaction", "user_id": "ann", "article_id": "17", "kind": "click", "at": 1705304520},
    ]
    (tmp_path / "events.jsonl").write_text(result.stdout)
    assert tidings("check events.jsonl --events").stdout == result.stdout


def test_training_stops_if_no_interaction_names_an_article(tidings):
    result = tidings("train news.csv paths.csv --out model")
    assert result.exit_code == 1
    assert "Error: none of 1 interactions names a known article (0% match: '/news/17' against '17')" in result.stderr
    assert "100% of the interactions" in tidings(r"check news.csv paths.csv --id-pattern /(\d+)").stdout


def test_a_log_without_articles_loads(tidings):
    result = tidings("check clicks.csv")
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (
        0,
        "0% of the interactions match an article, as the files hold no articles",
    )


def test_the_share_is_sampled_when_ids_are_too_many():
    matches = matching.Matches()
    with patch.object(matching, "MAX_IDS", 2000):
        for n in range(10_000):
            matches.add([(0, 0, Interaction("u", str(n))), *([(0, 0, Article(str(n)))] if n % 5 else [])])
    assert "sampled" in str(matches)
    assert float(str(matches).partition("%")[0]) == pytest.approx(80, abs=5)
