"""Compiles the engine's inner loops with Numba."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
import xxhash

F = TypeVar("F", bound=Callable[..., Any])
Array = np.ndarray[Any, Any]
Record = Any  # one element of a structured array; writing to it writes to the array

# Numba's cache misses a change to a kernel called from another file, so each version of the engine gets its own.
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
_CACHE = platformdirs.user_cache_path("tidings") / "kernels" / xxhash.xxh3_64_hexdigest(_SOURCES)


def kernel(function: F) -> F:
    """Sums may be reordered, which lets loops use vector instructions; infinities keep their meaning."""
    shared_cache, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(_CACHE)
    compiled = numba.njit(cache=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})(function)
    numba.config.CACHE_DIR = shared_cache
    return cast(F, compiled)
