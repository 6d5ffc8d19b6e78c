"""Fitting what a model knows about text: topics, the encoder and clusters."""

from offline.content.fitting import fit_content

__all__ = ["fit_content"]
