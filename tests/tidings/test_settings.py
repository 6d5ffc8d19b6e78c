import subprocess
import sys

import pytest

import tidings.cli  # noqa: F401 (defines every group of settings)
from streams.http.settings import ServerSettings
from tidings.brokers.settings import KafkaSettings
from tidings.engine.settings import EngineSettings
from tidings.errors import TidingsError
from tidings.settings import Settings, read_settings_file
from tidings.status import StatusSettings


def test_a_flag_beats_a_variable_which_beats_the_file(monkeypatch):
    monkeypatch.setenv("TIDINGS_LIST_LENGTH", "20")
    monkeypatch.setenv("TIDINGS_MAX_READS", "20")
    file = {"list_length": 30, "max_reads": 30, "retention_days": 30}
    settings = EngineSettings.load(file, list_length="5", max_reads=None)
    assert (settings.list_length, settings.max_reads, settings.retention_days) == (5, 20, 30)


def test_a_bad_value_names_its_setting():
    with pytest.raises(TidingsError, match="list_length"):
        EngineSettings.load(list_length="ten")


@pytest.mark.parametrize(("name", "value"), [("PARTITIONS", "many"), ("KAFKA", "tcp://a:1"), ("SOURCES", "{")])
def test_a_bad_variable_is_named(monkeypatch, name, value):
    monkeypatch.setenv("TIDINGS_NAMESPACE", "fine")
    monkeypatch.setenv(f"TIDINGS_{name}", value)
    with pytest.raises(TidingsError, match=rf"\(from TIDINGS_{name}\)"):
        KafkaSettings.load()


def test_the_variables_that_kubernetes_sets_for_a_service_are_no_settings(monkeypatch):
    monkeypatch.setenv("TIDINGS_PORT", "tcp://10.0.0.11:80")
    monkeypatch.setenv("TIDINGS_STATUS_PORT", "tcp://[fd00::1]:80")
    assert (ServerSettings.load({"port": 81}).port, StatusSettings.load().status_port) == (81, 0)


def test_a_file_as_windows_saves_it(tmp_path):
    path = tmp_path / "tidings.toml"
    path.write_bytes(b"\xef\xbb\xbflist-length = 5\r\nsince = 2021-09-01\r\n")
    assert read_settings_file(path) == {"list_length": 5, "since": "2021-09-01"}


def test_a_misspelt_setting_is_refused(tmp_path):
    path = tmp_path / "tidings.toml"
    path.write_text("list_lenght = 5")
    with pytest.raises(TidingsError, match="list_lenght"):
        read_settings_file(path)


def test_no_two_groups_share_a_name():
    names = [name for group in Settings.__subclasses__() for name in group.__struct_fields__]
    assert len(names) == len(set(names))


def test_help_imports_nothing_heavy():
    program = "import sys, tidings.cli; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert "click" in modules
    assert not {"numpy", "numba", "redis", "aiokafka", "kafka", "faust", "litestar", "duckdb"} & set(modules)
