"""`tidings worker`, `inspect` and `forget`, as an operator runs them."""

import contextlib
import json
import math
import signal
import subprocess
import sys

import httpx
import pytest
import redis
from click.testing import CliRunner
from prometheus_client.parser import text_string_to_metric_families

from streams.services import RedisServer, free_port
from tests.support.desk import act, article, small_model
from tidings.cli import main
from tidings.status import StatusSettings, serving_status


@pytest.fixture
def tidings(cli_env):
    """In this process, which spares the imports."""
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)), env=cli_env)


@pytest.fixture(autouse=True)
def _keep_pytests_logging(monkeypatch):
    monkeypatch.setattr("tidings.cli.commands.worker.start_logging", lambda _: None)


def test_a_worker_reports_its_health_and_ends_cleanly_under_load(real_desk, cli_env, tidings, tmp_path):
    desk, port = real_desk, free_port()

    def get(path):
        with contextlib.suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{port}{path}", trust_env=False)

    small_model().save(tmp_path / "model")
    command = [sys.executable, "-m", "tidings", "worker", "--model", tmp_path / "model", "--status-port", str(port)]
    with subprocess.Popen([*command, "--batch-size", "20"], env=cli_env, stderr=subprocess.PIPE, text=True) as worker:
        try:
            desk.until(lambda: (answer := get("/readyz")) and answer.status_code == 200, 300)
            assert (get("/healthz").status_code, get("/other").status_code) == (200, 404)
            desk.send(article(0), article(1), act("ada", 0), {"user_id": "bad"})
            desk.until(lambda: "tidings_dead_letters_total 1.0" in get("/metrics").text)
            desk.until(lambda: 'tidings_events_total{type="article"} 2.0' in get("/metrics").text)
            families = {family.name for family in text_string_to_metric_families(get("/metrics").text)}
            assert {"tidings_lists", "tidings_lag_records", "tidings_delay_seconds"} <= families
            desk.send(*(act(f"u{number}", 1, "impression") for number in range(20_000)))
            desk.until(lambda: desk.facts()["a1"]["shown"])
            worker.send_signal(signal.SIGTERM)
            log = worker.communicate(timeout=30)[1]
        finally:
            worker.kill()
    assert worker.returncode == 0
    assert {json.loads(line)["level"] for line in log.splitlines()} == {"info"}

    answered = len(desk.all_lists()) - 1
    assert desk.facts()["a1"]["shown"] == answered
    desk.start(push_rate=0)
    assert desk.facts()["a1"]["shown"] == 20_000
    assert {len(lists) for user_id, lists in desk.all_lists().items() if user_id != "ada"} == {1}

    cluster = str(desk.facts()["a0"]["cluster"])
    ada = json.loads(tidings("inspect", "reader", "ada").stdout)
    assert (ada["reads"], ada["membership"]) == (1, {cluster: math.log(2)})
    assert tidings("forget", "ada").exit_code == 0
    assert (json.loads(tidings("inspect", "reader", "ada").stdout)["reads"], desk.all_lists()["ada"][-1]) == (0, None)


def test_not_ready_and_not_healthy_are_503():
    settings = StatusSettings(status_port=free_port())
    with serving_status(settings, lambda: False, lambda: False):
        for path in ("/healthz", "/readyz", "/readyz?probe=1"):
            assert httpx.get(f"http://127.0.0.1:{settings.status_port}{path}", trust_env=False).status_code == 503


@pytest.mark.parametrize(
    ("option", "value", "remedy"),
    [
        ("--kafka", "127.0.0.1:{port}", "set TIDINGS_KAFKA"),
        ("--redis", "redis://:hunter2@127.0.0.1:{port}/0", "set TIDINGS_REDIS"),
        ("--model", "no-such-folder", "no-such-folder"),
    ],
)
def test_what_cannot_be_reached_is_one_line_with_a_remedy(tidings, option, value, remedy):
    result = tidings("worker", option, value.format(port=free_port()))
    (line,) = result.stderr.splitlines()
    assert (result.exit_code, remedy in line, "hunter2" in line) == (1, True, False)


@pytest.mark.parametrize("command", [["worker"], ["forget", "ada"], ["inspect", "reader", "ada"]], ids=" ".join)
def test_an_unknown_format_is_refused_and_left_untouched(tidings, namespace, tmp_path, command):
    with RedisServer(tmp_path) as server, redis.Redis.from_url(server.url) as client:
        client.hset(f"{{tidings:{namespace}}}:meta", "format", "99")
        changes = client.info()["rdb_changes_since_last_save"]
        result = tidings(*command, "--redis", server.url)
        assert (result.exit_code, client.info()["rdb_changes_since_last_save"]) == (1, changes)
    assert "format 99" in result.stderr
