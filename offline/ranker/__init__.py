"""Learns the ranker from a site's own log."""

from offline.ranker.fitting import fit_ranker

__all__ = ["fit_ranker"]
