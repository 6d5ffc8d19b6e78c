"""Compiles the engine's inner loops with Numba."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import xxhash

from tidings.compiling import cache_folder

F = TypeVar("F", bound=Callable[..., Any])
Array = np.ndarray[Any, Any]
Record = Any  # one element of a structured array; writing to it writes to the array
CACHE_LINE = 64

# Numba's cache misses a change to a kernel called from another file, so each version of the engine gets its own.
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
_CACHE = cache_folder(xxhash.xxh3_64_hexdigest(_SOURCES))


# Sums may be reordered, which lets loops use vector instructions; infinities keep their meaning.
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz"},
    "no_cfunc_wrapper": True,
}


def kernel(function: F, nogil: bool = False) -> F:
    """A function that Python can call."""
    shared_cache, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(_CACHE)
    compiled = numba.njit(cache=bool(_CACHE), nogil=nogil, _nrt=True, forceinline=False, **_OPTIONS)(function)
    numba.config.CACHE_DIR = shared_cache
    return cast(F, compiled)


def threaded_kernel(function: F) -> F:
    """A kernel that lets other threads run. A short one would then wait longer for its turn than it had worked."""
    return kernel(function, nogil=True)


def step(function: F) -> F:
    """A part of a kernel, which only compiled code can call.

    It counts no references, which would cost more than its work, so it must not make an array or be returned one.
    """
    return cast(F, numba.njit(_nrt=False, no_cpython_wrapper=True, forceinline=False, **_OPTIONS)(function))


def inline(function: F) -> F:
    """A step too short to be worth a call."""
    return cast(F, numba.njit(_nrt=False, no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


def aligned_zeros(count: int, dtype: np.dtype[Any]) -> Array:
    """Zeros that start on a cache line: a vector instruction that straddles two runs at half speed."""
    memory = np.zeros(count * dtype.itemsize + CACHE_LINE, np.uint8)
    return memory[-memory.ctypes.data % CACHE_LINE :][: count * dtype.itemsize].view(dtype)
