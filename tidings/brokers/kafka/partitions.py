"""Which partition a key belongs to, by the rule of Kafka's Java client."""

from collections.abc import Sequence

import numba
import numpy as np
from numpy.typing import NDArray

from tidings.compiling import compiled


def partitions_of(keys: Sequence[bytes], partitions: int) -> NDArray[np.int64]:
    lengths = np.fromiter(map(len, keys), np.int64, len(keys))
    return _murmur2(np.frombuffer(b"".join(keys), np.uint8), lengths) % partitions


# With a signature it is compiled on import, and not inside an event loop.
@compiled(numba.int64[::1](numba.types.Array(numba.uint8, 1, "C", readonly=True), numba.int64[::1]))
def _murmur2(joined: NDArray[np.uint8], lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    """The low 31 bits of each key's 32-bit MurmurHash2, with Kafka's seed."""
    multiplier, low_32 = 0x5BD1E995, 0xFFFFFFFF
    hashes = np.empty_like(lengths)
    start = 0
    for key, length in enumerate(lengths):
        state = 0x9747B28C ^ length
        for at in range(0, length, 4):
            size = min(4, length - at)
            word = 0
            for byte in range(size):
                word |= int(joined[start + at + byte]) << 8 * byte
            if size == 4:
                word = word * multiplier & low_32
                state = (state * multiplier ^ (word ^ word >> 24) * multiplier) & low_32
            else:
                state = (state ^ word) * multiplier & low_32
        state = (state ^ state >> 13) * multiplier & low_32
        hashes[key] = (state ^ state >> 15) & 0x7FFFFFFF
        start += length
    return hashes
