"""The example site as a process of its own, in front of a real worker and server, and a browser to read it in."""

import contextlib
import subprocess
import sys
from pathlib import Path

import pytest

from tests.streams.http.conftest import embedded, model, running, serving

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()


@pytest.fixture
def example(cli_env):
    """`with example("serve", ...) as process`, whose stdout is a pipe."""

    @contextlib.contextmanager
    def run(*arguments):
        command = [sys.executable, "-m", "examples.newspaper", *map(str, arguments)]
        with subprocess.Popen(command, cwd=ROOT, env=cli_env, stdout=subprocess.PIPE, text=True) as process:
            try:
                yield process
            finally:
                process.terminate()

    return run
