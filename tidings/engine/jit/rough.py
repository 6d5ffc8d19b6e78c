"""Logarithms and powers read off a float's bits: good to 1%, and several times quicker than the real ones."""

import math

import numpy as np

from tidings.engine.jit.kernel import inline
from tidings.engine.settings import DAY, MINUTE

ZERO, ONE = np.float32(0), np.float32(1)
LONG_AGO = 30 * DAY
_LN_2, _BEND = np.float32(math.log(2)), np.float32(0.345)
_OCTAVE = 1 << 23


@inline
def log(x: float | np.floating) -> np.float32:
    bits = np.float32(x).view(np.int32)
    fraction = np.float32(bits & (_OCTAVE - 1)) * np.float32(1 / _OCTAVE)
    return _LN_2 * (np.float32((bits >> 23) - 127) + fraction + _BEND * fraction * (ONE - fraction))


@inline
def exp(x: np.float32) -> np.float32:
    """For x from -80 to 80."""
    octaves = x * (ONE / _LN_2)
    fraction = octaves - np.floor(octaves)
    bits = (octaves + np.float32(127) - _BEND * fraction * (ONE - fraction)) * np.float32(_OCTAVE)
    return np.int32(bits).view(np.float32)


@inline
def log_minutes(seconds: float) -> np.float32:
    return log(1 + min(max(seconds, 0.0), LONG_AGO) * (1 / MINUTE))
