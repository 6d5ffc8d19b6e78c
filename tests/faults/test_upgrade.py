"""A deployment that release 0.1.0 ran goes on under this code, and that release's processes can do it no harm."""

import io
import os
import subprocess
import sys
import tarfile
import time
from pathlib import Path

import httpx
import pytest

from streams.services import free_port
from tests.tidings.state.migrations.released import Commands, answers, stock, wait_until_ready

pytestmark = pytest.mark.faults
RELEASE = "44a519a"


@pytest.fixture
def release(tmp_path):
    archive = subprocess.run(["git", "archive", RELEASE], cwd=Path(__file__).parents[2], capture_output=True)
    if archive.returncode:
        pytest.skip(f"this checkout lacks the commit {RELEASE}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(tmp_path / "release", filter="data")
    return tmp_path / "release"


def test_upgrade(release, cli_env, tmp_path, request):
    program = (sys.executable, "-m", "tidings")
    old = Commands(cli_env | {"PYTHONPATH": os.fspath(release)}, program, cwd=release)
    new = Commands(cli_env, program)

    def start(run, command):
        port = free_port()
        process = run.start(command, "--port" if command == "serve" else "--status-port", port)
        request.addfinalizer(lambda: (process.kill(), process.wait()))
        wait_until_ready(port)
        return process, httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False)

    (old_worker, _), (old_server, http) = start(old, "worker"), start(old, "serve")
    stock(old, http, tmp_path, start=time.time() - 60 * 600 - 60)
    before = answers(old, http)
    old_server.terminate()

    assert new("migrate") == "Migrated.\n"  # under a worker that someone forgot to stop
    _, http = start(new, "serve")
    http.post("/v1/interactions", json={"user_id": "late", "article_id": "a1"}).raise_for_status()
    time.sleep(5)
    assert '"reads": 0' in new("inspect", "reader", "late")
    old_worker.kill()
    assert old.start("worker").wait(120) == 1

    after = answers(new, http)
    assert after["readers"] == before["readers"]
    assert after["models"]["serving"] == before["models"]["serving"]
    for kind in ("articles", "rules"):  # these have gained fields
        assert all(then.items() <= now.items() for then, now in zip(before[kind], after[kind], strict=True))
    start(new, "worker")
    time.sleep(3)
    assert '"reads": 1' in new("inspect", "reader", "late")
