"""An installation that cannot be written to, run by a user who has no home."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tidings

PROGRAM = """
from tidings.brokers.kafka.partitions import partitions_of
from tidings.engine.jit.kernel import kernel
import tidings.models.kernels, tidings.sum
print(kernel(tidings.sum.add)(1, 2), partitions_of([b"ada"], 1)[0])
"""


@pytest.mark.parametrize("has_cache", [True, False])
def test_kernels_run_and_are_kept_only_where_they_may_be(tmp_path, has_cache):
    """A file stands where each folder would be made, since permissions do not stop root."""
    package = shutil.copytree(Path(tidings.__file__).parent, tmp_path / "tidings", ignore=lambda *_: ["__pycache__"])
    (package / "sum.py").write_text("def add(first, second):\n    return first + second\n")
    for file in (tmp_path / "home", *(each.with_name("__pycache__") for each in package.rglob("*.py"))):
        file.touch()
    env = os.environ | dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(tmp_path / "home"))
    if has_cache:
        env["NUMBA_CACHE_DIR"] = str(tmp_path / "cache")
    done = subprocess.run([sys.executable, "-c", PROGRAM], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.stdout.split() == ["3", "0"], done.stderr
    assert bool(list(tmp_path.glob("cache/tidings/kernels/*/*/sum.add*.nbi"))) == has_cache
