"""Cutting text of any script into words and character n-grams."""

import html
import re
import unicodedata
from array import array
from collections import Counter
from collections.abc import Container, Iterable
from functools import cached_property
from typing import Any, NamedTuple

import msgspec
import numpy as np
import regex

from tidings.models.embeddings import Floats, Integers

MAX_CHARACTERS = 10_000
"""The opening of an article says what it is about, and the rest would only cost time."""

_NGRAM_CHARACTERS = 2000
_NOT_PROSE = re.compile(r"https?://[^\s<>)]+|</?[a-zA-Z][^<>]*>|[\ud800-\udfff\u200b\ufeff]")
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
_RUN = regex.compile(rf"([\w&&{_UNSPACED}]+)|([\w--{_UNSPACED}--_]+)", regex.V1)
_NOT_ASCII, _WORD_CHARACTER = re.compile("[^\0-\x7f]"), regex.compile(r"\w")
_ASCII_WORD, _ANY_WORD = re.compile("[a-z0-9]{2,}"), regex.compile(r"\w{2,}")
_GIST_CHARACTERS = 4000


class Counts(NamedTuple):
    """A sparse texts-by-terms matrix: text i has `terms[starts[i] : starts[i + 1]]`."""

    starts: Integers
    terms: Integers
    counts: Floats


class Vocabulary(msgspec.Struct, frozen=True, dict=True):
    """Terms, numbered from 0."""

    lines: str
    """One term a line: as a single string it keeps a model's manifest readable."""

    @cached_property
    def terms(self) -> list[str]:
        return self.lines.split("\n")

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {term: number for number, term in enumerate(self.terms)}

    def count(self, texts: Iterable[Iterable[str]]) -> Counts:
        """Count the known terms of each text."""
        starts, terms, counts = array("i", [0]), array("i"), array("f")
        for text in texts:
            found: Counter[Any] = Counter(map(self.numbers.get, text))
            del found[None]
            terms.extend(found)
            counts.extend(found.values())
            starts.append(len(terms))
        return Counts(np.array(starts, np.int32), np.array(terms, np.int32), np.array(counts, np.float32))


def prose(text: str) -> str:
    """The opening of a text, without links, HTML tags and entities."""
    return _NOT_PROSE.sub(" ", html.unescape(text[:MAX_CHARACTERS]))


def gist(text: str, stop_words: Container[str]) -> str:
    """The first line whole, and then each further word once, without stop words: much meaning in few tokens.

    >>> gist("Rates rise\\nThe bank said that rates, and the Bank's fees, will rise.", {"the", "that", "and", "will"})
    'Rates rise\\nbank said fees'
    """
    title, _, body = unicodedata.normalize("NFKC", prose(text)[:_GIST_CHARACTERS]).partition("\n")
    seen, kept = set(_ANY_WORD.findall(title.casefold())), []
    for word in _ANY_WORD.findall(body):
        if (key := word.casefold()) not in seen and key not in stop_words:
            seen.add(key)
            kept.append(word)
    return f"{title}\n{' '.join(kept)}".strip()


def words(text: str) -> list[str]:
    """Lower-case words. In scripts written without spaces, each pair of neighbouring characters is a word.

    >>> words("Rates rise: 央行加息")
    ['rates', 'rise', '央行', '行加', '加息']
    """
    text = folded(text)
    if text.isascii() or not any(
        map(_WORD_CHARACTER.match, set(_NOT_ASCII.findall(text)))
    ):  # the same words, several times faster
        return _ASCII_WORD.findall(text)
    found = []
    for unspaced, word in _RUN.findall(text):
        if unspaced:
            found += _windows(unspaced, 2) or [unspaced]
        elif len(word) > 1:
            found.append(word)
    return found


def ngrams(text: str) -> list[str]:
    """Runs of four characters within words, and of one and two in scripts written without spaces.

    >>> ngrams("Rates 加息")
    [' rat', 'rate', 'ates', 'tes ', '加', '息', '加息']
    """
    found: list[str] = []
    for unspaced, word in _RUN.findall(folded(text[:_NGRAM_CHARACTERS])):
        found += [*unspaced, *_windows(unspaced, 2)] if unspaced else _windows(f" {word} ", 4)
    return found


def folded(text: str) -> str:
    """Prose in one case and one Unicode form."""
    return unicodedata.normalize("NFKC", prose(text)).casefold()


def _windows(run: str, width: int) -> list[str]:
    return [run[start : start + width] for start in range(len(run) - width + 1)]
