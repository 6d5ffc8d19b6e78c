"""Where compiled code is kept. With nowhere to write, as in a read-only container, each process compiles its own."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs

F = TypeVar("F", bound=Callable[..., Any])


def cache_folder(name: str) -> Path | None:
    """The first that can be written to: in `NUMBA_CACHE_DIR`, or in the user's cache."""
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    usual = platformdirs.user_cache_path("tidings")
    for base in (Path(chosen) / "tidings", usual) if chosen else (usual,):
        try:
            (folder := base / "kernels" / name).mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError:
            continue
        return folder
    return None


def compiled(*signature: Any, **options: Any) -> Callable[[F], F]:
    """`numba.njit`, cached where Numba chooses, for a function that calls none from another file."""

    def decorate(function: F) -> F:
        try:
            return cast(F, numba.njit(*signature, cache=True, **options)(function))
        except RuntimeError:  # it found no folder to write to
            return cast(F, numba.njit(*signature, **options)(function))

    return decorate
