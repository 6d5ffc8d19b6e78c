"""Trained models: they turn text into vectors and clusters, and are saved as arrays and JSON."""

from tidings.models.embeddings import DIMENSIONS, NOISE, Embeddings
from tidings.models.model import Model, UnservableModelError

__all__ = ["DIMENSIONS", "NOISE", "Embeddings", "Model", "UnservableModelError"]
