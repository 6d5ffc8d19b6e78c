"""Compiling the engine's inner loops with Numba, and the low-level helpers that they share."""
