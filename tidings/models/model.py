"""Everything that training produces and a worker needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, Self

import numpy as np

from tidings.errors import TidingsError
from tidings.events import Article
from tidings.models import storage
from tidings.models.embedder import Embedder
from tidings.models.embeddings import Embeddings
from tidings.models.encoders.given import GivenEncoder
from tidings.models.info import ModelInfo

Recipe = Literal["learned", "paper"]
NEVER_DUPLICATES = 2.0


class UnservableModelError(TidingsError):
    def __init__(self, model_id: str, cause: str) -> None:
        super().__init__(model_id, cause)

    def __str__(self) -> str:
        return "model {} cannot serve: {}".format(*self.args)


@dataclass(frozen=True, eq=False, kw_only=True)
class Model:
    id: str
    """A digest of the contents: the same input and seed give the same id."""
    recipe: Recipe = "learned"
    cluster_count: int = 0
    keywords: list[list[str]] = field(default_factory=list)
    """For each cluster, the words that set it apart."""
    duplicate_similarity: float = NEVER_DUPLICATES
    """Two articles whose vectors have a cosine above this tell the same story."""
    ranker: dict[str, np.ndarray] = field(default_factory=dict, repr=False)
    """The ranker's weights; empty means the built-in ones."""
    ranker_features: list[str] = field(default_factory=list, repr=False)
    """The feature that each row of `ranker["weights"]` is for."""
    info: ModelInfo = field(default_factory=ModelInfo)
    embedder: Embedder | None = field(default=None, repr=False)

    @classmethod
    def untrained(cls) -> Self:
        """What serves before the first training: it knows no words, so every article is noise."""
        return cls(id="none")

    @property
    def reads_given_vectors(self) -> bool:
        """Whether an article's embedding comes from its `embedding` field, and not from its text."""
        return self.embedder is not None and isinstance(self.embedder.encoder, GivenEncoder)

    def embed_articles(self, articles: Sequence[Article]) -> Embeddings:
        """Whole articles, by text or by given vector. A vector that is missing or of another length gives a blank."""
        if self.embedder and self.reads_given_vectors:
            return self.embedder.embed_articles(articles)
        return self.embed([article.text for article in articles])

    def embed(self, texts: Sequence[str]) -> Embeddings:
        """Each row depends on its own text alone, bit for bit. Threads may call this at once."""
        return self.embedder.embed(texts) if self.embedder else Embeddings.blank(len(texts))

    def with_ranker(self, arrays: Mapping[str, np.ndarray], features: Sequence[str] = ()) -> Self:
        ranker = {name: np.array(arrays[name]) for name in sorted(arrays)}
        return replace(self, ranker=ranker, ranker_features=list(features)).identified()

    def identified(self) -> Self:
        """The same model, with the id that its contents call for."""
        return replace(self, id=storage.checksum(replace(self, id=""))[:12])

    def save(self, folder: Path | str) -> None:
        storage.save(self, Path(folder))

    @classmethod
    def load(cls, folder: Path | str) -> Self:
        return storage.load(Path(folder), cls)

    def to_bytes(self) -> bytes:
        return storage.to_bytes(self)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return storage.from_bytes(data, cls)
