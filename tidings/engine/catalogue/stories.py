"""Tells when two articles are the same story: nearly the same headline, or nearly the same meaning."""

import re
from collections.abc import Sequence

import numpy as np

from tidings.engine.jit.kernel import Array, inline, kernel
from tidings.models import DIMENSIONS

SIGNATURE_WORDS = 8
SAME_HEADLINE = 0.75  # share of character trigrams in common
EXTENDED_HEADLINE, CONTAINED = 0.6, 0.9  # or this share, if one headline holds nearly all of the other
_COMPARED_CHARACTERS = 200
_NOT_WORDS = re.compile(r"\W+")


def signatures_of(titles: Sequence[str]) -> Array:
    """A 512-bit set of each title's character trigrams."""
    texts = [_NOT_WORDS.sub(" ", title[:_COMPARED_CHARACTERS].casefold()).strip() for title in titles]
    characters = np.frombuffer("".join(texts).encode("utf-32-le"), np.uint32)
    return _sign(characters, np.fromiter(map(len, texts), np.int64))


@kernel
def _sign(characters: Array, lengths: Array) -> Array:
    signatures = np.zeros((len(lengths), SIGNATURE_WORDS), np.uint64)
    start = 0
    for title, length in enumerate(lengths):
        trigram = 0
        for character in characters[start : start + length]:
            trigram = (trigram << 21 | character) & (2**63 - 1)
            bit = (trigram * 0x2545F4914F6CDD1D >> 55) & 511
            signatures[title, bit >> 6] |= np.uint64(1) << np.uint64(bit & 63)
        start += length
    return signatures


@inline
def _ones(word: np.uint64) -> int:
    ones = 0
    while word:  # compiles to one instruction
        word &= word - np.uint64(1)
        ones += 1
    return ones


@inline
def shared_trigrams(signatures: Array, a: int, b: int) -> tuple[int, int, int]:
    """How many two headlines share, and how many each has."""
    shared = in_a = in_b = 0
    for word in range(SIGNATURE_WORDS):
        shared += _ones(signatures[a, word] & signatures[b, word])
        in_a, in_b = in_a + _ones(signatures[a, word]), in_b + _ones(signatures[b, word])
    return shared, in_a, in_b


@inline
def same_story(signatures: Array, vectors: Array, a: int, b: int, same_meaning: float) -> bool:
    shared, in_a, in_b = shared_trigrams(signatures, a, b)
    enough = EXTENDED_HEADLINE if shared > CONTAINED * min(in_a, in_b) else SAME_HEADLINE
    cosine = np.float32(0)
    for dimension in range(DIMENSIONS):
        cosine += vectors[a, dimension] * vectors[b, dimension]
    return bool(shared > enough * (in_a + in_b - shared) or cosine > same_meaning)
