import os
import pty
import re
import signal
import subprocess
import sys
import time

import httpx
import msgspec
import pytest
from click.testing import CliRunner

from streams.demo import audience, recorded
from streams.demo.recorded import recorded_script
from tidings.cli import main
from tidings.events import Article, Interaction
from tidings.files import read_events
from tidings.files.settings import FileSettings

START = 1.6e9
WORDS = {"sea": "ferry harbour sailor anchor tide cargo", "cash": "mortgage dividend banker budget pension audit"}


def articles(count, **fields):
    for number in range(count):
        subject = list(WORDS)[number % 2]
        words = WORDS[subject].split()
        title = f"[bold]\x1b[31m {words[number % 6]} {words[number // 6 % 6]} {words[number % 5]} {subject}{number}"
        yield Article(f"a{number}", title, **{"published_at": START + 60 * number, "section": subject} | fields)


def reads(count):
    """Even readers read about the sea, and odd ones about cash."""
    for number in range(count):
        for reader in range(number % 2, 12, 2):
            yield Interaction(f"u{reader}", f"a{number}", at=START + 60 * number + reader + 1)


def saved(folder, events):
    lines = [{"type": type(event).__name__.lower()} | msgspec.to_builtins(event) for event in events]
    (path := folder / "events.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(lines))
    return path


def test_in_a_terminal_the_sample_ends_by_serving_its_console_with_traffic():
    ours, theirs = pty.openpty()
    env = os.environ | {"HF_HUB_OFFLINE": "1", "COLUMNS": "200", "NO_COLOR": "1"}
    command = [sys.executable, "-m", "tidings", "demo", "--port", "0"]
    with subprocess.Popen(command, stdout=theirs, env=env) as demo, os.fdopen(ours, errors="replace") as screen:
        os.close(theirs)
        try:
            lines = []
            while "Ctrl-C" not in (line := screen.readline()):
                lines.append(re.sub(r"\x1b\[[\d;]*m", "", line))
            text = " ".join("".join(lines).split())
            assert "The readers are simulated" in text
            assert len(set(re.findall(r"([a-z-]+)-\d+ has read \d+ articles ■", text))) == 3
            assert "NEW " in text
            assert "“personal” wins: its readers click" in text
            followers, others = map(int, re.search(r"(\d+)% of those who follow \S+ and (\d+)% of", text).groups())
            assert followers >= 80
            personal, popular = map(int, re.search(r"(\d+)% of the top 5 .* most read, (\d+)%", text).groups())
            assert personal >= max(60, 2 * popular)
            assert others <= followers - 30

            transport = httpx.HTTPTransport(retries=5)
            with httpx.Client(base_url=re.search(r"Open (\S+)", text)[1], transport=transport, trust_env=False) as api:
                assert "<title>Tidings" in api.get("/").text
                deadline = time.monotonic() + 30
                before = api.get("/v1/report").json()["total"]["impressions"]
                while api.get("/v1/report").json()["total"]["impressions"] == before:
                    assert time.monotonic() < deadline
                    time.sleep(0.1)
        finally:
            demo.send_signal(signal.SIGINT)
    assert demo.returncode == 0


def test_own_files_without_a_terminal(tmp_path):
    result = CliRunner().invoke(main, ["demo", str(saved(tmp_path, [*articles(40), *reads(40)]))])
    assert result.exit_code == 0, result.output
    assert "Your own articles and readers" in result.stdout
    assert "It was pushed into the lists of" in result.stdout
    assert "[bold]" in result.stdout
    assert "\x1b" not in result.stdout


@pytest.mark.parametrize("section", [{}, {"section": None}])
def test_articles_alone_get_simulated_readers(tmp_path, monkeypatch, section):
    monkeypatch.setattr(audience, "_READERS", 30)
    result = CliRunner().invoke(main, ["demo", str(saved(tmp_path, articles(recorded.LEAST_ARTICLES, **section)))])
    assert result.exit_code == 0, result.output
    assert "The readers are simulated" in " ".join(result.stdout.split())


@pytest.mark.parametrize("events", [[], [*articles(3), *reads(3)], [*reads(30)]])
def test_too_little_input_is_a_one_line_error(tmp_path, events):
    result = CliRunner().invoke(main, ["demo", str(saved(tmp_path, events))])
    assert result.exit_code == 1
    assert result.stderr.splitlines()[-1].startswith("Error: the demo needs at least 10 articles")


@pytest.mark.parametrize("published", [{}, {"published_at": START}, {"published_at": START + 1e6}])
def test_the_breaking_article_is_never_in_the_history(tmp_path, published):
    log = read_events([saved(tmp_path, [*articles(40, **published), *reads(40)])], FileSettings())
    script = recorded_script(log, train=None)
    seen = {event.article_id for event in script.history}
    assert script.unpublished
    assert seen.isdisjoint(article.article_id for article in script.unpublished)
    assert sum(isinstance(event, Article) for event in script.history) >= 30
