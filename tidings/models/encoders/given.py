"""A site's own vectors, in place of an encoder of ours."""

from collections.abc import Sequence

import msgspec
import numpy as np

from tidings.events import Article
from tidings.models.embeddings import Floats
from tidings.models.kernels import unit_rows


class GivenEncoder(msgspec.Struct, frozen=True, tag="given"):
    """An article's `embedding`, scaled to unit length. It is zero unless that has `width` finite numbers."""

    width: int

    def encode(self, articles: Sequence[Article]) -> Floats:
        rows = np.zeros((len(articles), self.width), np.float32)
        for row, article in zip(rows, articles, strict=True):
            if article.embedding and len(article.embedding) == self.width:
                row[:] = article.embedding
        rows[~np.isfinite(rows).all(axis=1)] = 0  # an article that was built in Python has not been checked
        return unit_rows(rows)
