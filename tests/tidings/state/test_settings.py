"""Settings that shape shared state are stored once, for every process."""

import httpx
import pytest
from click.testing import CliRunner

from streams.services import free_port
from tests.support.desk import act, article
from tidings.cli import main
from tidings.errors import SettingsConflictError
from tidings.state.settings import change_settings, stored_settings


@pytest.fixture
def tidings(cli_env, monkeypatch):
    for command in ("worker", "serve", "trainer", "migrate"):
        monkeypatch.setattr(f"tidings.cli.commands.{command}.start_logging", lambda _: None)
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)), env=cli_env)


def test_the_first_worker_stores_them_and_a_later_one_follows(idle_desk):
    desk = idle_desk
    desk.given = {"list_length": 2}
    desk.start()
    desk.stop()
    desk.given = {"explain": True}  # which is each process's own
    desk.start()
    desk.tell(*map(article, range(6)), act("ada", 0))
    assert [bool(item.reasons) for item in desk.all_lists()["ada"][-1].items] == [True, True]
    desk.run(change_settings(desk.control, {"list_length": 3}))
    desk.settle()
    assert len(desk.list_of("ada")) == 3


def test_a_worker_that_disagrees_changes_nothing(desk):
    desk.tell(*map(article, range(3)), act("ada", 0), act("ada", 1))
    desk.stop()
    desk.send(act("ada", 2))
    desk.given = {"max_reads": 1}
    with pytest.raises(SettingsConflictError, match="`tidings settings set max_reads 1`"):
        desk.start()
    assert desk.readers("ada")["ada"]["reads"] == 2


def test_the_command_shows_and_changes_them(tidings):
    assert tidings("migrate").stdout == "There is nothing to migrate.\n"
    assert "# retention_days: the first worker stores it" in tidings("settings").stdout
    assert tidings("settings", "set", "retention-days", 30).stdout == "retention_days = 30\n"
    assert "retention_days = 30\n" in tidings("settings").stdout
    assert "is not a stored setting" in tidings("settings", "set", "port", 1).stderr
    assert "retention_days" in tidings("settings", "set", "retention_days", 0).stderr
    for command in (["worker"], ["serve", "--port", 0], ["trainer"], ["inspect", "reader", "ada"], ["doctor"]):
        refused = tidings(*command, "--retention-days", 9)
        assert (refused.exit_code, "`tidings settings set retention_days 9`" in refused.output) == (1, True)


def test_a_server_stores_none_and_exits_when_the_first_worker_disagrees(real_desk, spawn):
    server = spawn("serve", "--port", port := free_port(), "--list-length", 7)
    real_desk.until(lambda: server.logged("serving"), 300)
    assert real_desk.run(stored_settings(real_desk.store)) == {}
    real_desk.start()
    assert real_desk.until(server.poll) == 1
    with pytest.raises(httpx.TransportError):
        httpx.get(f"http://127.0.0.1:{port}/healthz", trust_env=False)
