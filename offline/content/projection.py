"""Fitting the projection from an encoder's space to the vectors that the engine compares."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import csr_array

from offline.content.corpus import sample
from offline.content.reads import CoReadTrial, Histories
from offline.settings import TrainSettings
from tidings.models import DIMENSIONS
from tidings.models.embeddings import Floats
from tidings.models.projection import Projection

_TRIAL_READERS = 2000
_MAX_READERS = 100_000
_FULL_WEIGHT_READS = 100  # a reader with more, such as a bot, counts no more than one with this many


class Stress(NamedTuple):
    weight: float
    ridge: float

    @classmethod
    def of(cls, settings: TrainSettings) -> "Stress":
        """Where clusters are all that ranks, they do better with more of both."""
        usual = cls(0.5, 0.5) if settings.recipe == "paper" else cls(0.3, 0.1)
        return usual if settings.co_read_weight is None else usual._replace(weight=settings.co_read_weight)


class Chosen(NamedTuple):
    projection: Projection
    scores: Mapping[str, float]


def choose_projection(rows: Floats, histories: Histories, stress: Stress, rng: np.random.Generator) -> Chosen:
    """The projection learned from co-reads if it does better on held-out articles, else the principal one."""
    plain = principal_projection(rows)
    trial = CoReadTrial.draw(histories, _TRIAL_READERS, rng) if stress.weight else None
    if trial is None:
        return Chosen(plain, {})
    histories = sample(histories, _MAX_READERS, rng)
    earlier = [[article for article in history if article < trial.held_out_from] for history in histories]
    candidates = {"principal": plain, "co_read": co_read_projection(rows, earlier, stress)}
    scores = {
        name: round(float(trial.scores(candidate.apply(rows[trial.articles])).mean()), 4)
        for name, candidate in candidates.items()
    }
    return Chosen(
        co_read_projection(rows, histories, stress) if scores["co_read"] > scores["principal"] else plain, scores
    )


def principal_projection(rows: Floats, dimensions: int = DIMENSIONS) -> Projection:
    """Keep the directions in which the rows vary most."""
    mean, covariance = _moments(rows)
    return _project(mean, covariance, np.eye(len(mean)), dimensions)


def co_read_projection(rows: Floats, histories: Histories, stress: Stress) -> Projection:
    """Stress the directions in which articles read by one reader agree, giving them `weight` of the variance.

    As in canonical correlation analysis, they solve `agreement · v = λ covariance · v`, and each counts by its λ.
    """
    mean, covariance = _moments(rows)
    weight, ridge = stress
    identity, variance = np.eye(len(mean)), max(float(covariance.trace()), 1e-12)
    regularised = covariance + ridge * variance / len(mean) * identity
    values, directions = eigh(_agreement(rows, histories), regularised)
    learned = (directions * np.maximum(values, 0)) @ directions.T
    learned *= variance / max(float((learned * covariance).sum()), 1e-12)
    return _project(mean, covariance, np.linalg.cholesky(weight * learned + (1 - weight) * identity), DIMENSIONS)


def _agreement(rows: Floats, histories: Histories) -> Any:
    """The sum of x yᵀ over pairs of different articles with a reader in common; popular articles count for less."""
    lengths = np.array([len(history) for history in histories])
    articles = np.array([article for history in histories for article in history], np.int64)
    reads = csr_array(
        (np.ones(len(articles), np.float32), articles, np.r_[0, lengths.cumsum()]), (len(lengths), len(rows))
    )
    used = np.flatnonzero(rows.any(axis=1) & (reads.sum(axis=0) > 0))
    reads, rows = reads[:, used], rows[used]
    popularity, lengths = np.sqrt(reads.sum(axis=0)), reads.sum(axis=1)
    damped = (rows - popularity @ rows / max(popularity.sum(), 1)) / popularity[:, None]
    shares = (lengths > 1) / np.maximum(lengths - 1, 1) / np.maximum(lengths / _FULL_WEIGHT_READS, 1)
    sums = reads @ damped
    agreement = (sums.T * shares) @ sums - (damped.T * (shares @ reads)) @ damped
    return agreement.astype(np.float64)


def _moments(rows: Floats) -> tuple[Floats, np.ndarray]:
    known = rows[rows.any(axis=1)]
    mean = known.mean(axis=0, dtype=np.float64).astype(np.float32)
    known -= mean
    return mean, (known.T @ known).astype(np.float64) / len(known)


def _project(mean: Floats, covariance: np.ndarray, stretch: np.ndarray, dimensions: int) -> Projection:
    """Stretch the space, then keep its principal directions."""
    directions = np.linalg.eigh(stretch.T @ covariance @ stretch).eigenvectors[:, ::-1]
    return Projection(mean, np.ascontiguousarray(stretch @ directions[:, :dimensions], np.float32))
