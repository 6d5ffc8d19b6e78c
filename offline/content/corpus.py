"""Training texts as a vocabulary and a matrix of counts."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

import numpy as np
from scipy.sparse import csr_array

from offline.content.languages import has_chinese_or_japanese, stop_words, whole_words
from offline.content.progress import progress
from tidings.errors import TidingsError
from tidings.models.encoders.text import Counts, Vocabulary, ngrams, words

_MAX_WORDS = 20_000
_MAX_NGRAMS = 24_000
_SMALL_CORPUS = 50  # below this many texts, no term is too rare or too common
_TOO_COMMON = 0.3

T = TypeVar("T")


@dataclass(frozen=True)
class Corpus:
    texts: Sequence[str]
    vocabulary: Vocabulary
    """Commonest first."""
    matrix: Any
    """Sparse [texts, terms]."""

    @classmethod
    def of_words(cls, texts: Sequence[str]) -> Self:
        return cls._build(texts, words, stop_words(texts), _MAX_WORDS)

    @classmethod
    def of_whole_words(cls, texts: Sequence[str]) -> Self | None:
        """None if the texts have none."""
        try:
            return cls._build(texts, whole_words, stop_words(texts), _MAX_WORDS)
        except TidingsError:
            return None

    @classmethod
    def of_ngrams(cls, texts: Sequence[str]) -> Self:
        return cls._build(texts, ngrams, frozenset(), _MAX_NGRAMS)

    @classmethod
    def _build(cls, texts: Sequence[str], cut: Callable[[str], list[str]], stop: frozenset[str], limit: int) -> Self:
        spread: Counter[str] = Counter()
        for text in progress("Collecting terms", "articles", texts):
            spread.update(set(cut(text)) - stop)
        if not spread:
            raise TidingsError("the articles hold no words to learn from; check that the input has titles or bodies")
        terms = sorted(spread, key=lambda term: (-spread[term], term))
        if len(texts) >= _SMALL_CORPUS:
            least = 2 + len(texts) // 10_000
            terms = [term for term in terms if least <= spread[term] <= _TOO_COMMON * len(texts)] or terms
        vocabulary = Vocabulary("\n".join(terms[:limit]))
        starts, numbers, counts = vocabulary.count(map(cut, progress("Counting terms", "articles", texts)))
        return cls(texts, vocabulary, csr_array((counts, numbers, starts), (len(texts), len(vocabulary.terms))))

    def in_whole_words(self) -> Self | None:
        """Pairs of characters serve a topic model well, but make no sense as keywords."""
        return self.of_whole_words(self.texts) if has_chinese_or_japanese(self.vocabulary.lines) else self

    def keeping(self, numbers: list[int]) -> Self:
        """The same texts, with only these terms."""
        vocabulary = Vocabulary("\n".join(self.vocabulary.terms[number] for number in numbers))
        return replace(self, vocabulary=vocabulary, matrix=self.matrix[:, numbers])

    def some_counts(self, limit: int, rng: np.random.Generator) -> Counts:
        """The counts of at most `limit` random texts."""
        return as_counts(self.matrix[rng.choice(len(self.texts), min(len(self.texts), limit), replace=False)])


def as_counts(matrix: Any) -> Counts:
    return Counts(matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32), matrix.data.astype(np.float32))


def sample(items: Sequence[T], limit: int, rng: np.random.Generator) -> list[T]:
    """At most `limit` items, in random order."""
    return [items[index] for index in rng.permutation(len(items))[:limit]]
