"""Encoders: each turns texts into rows of numbers, all zero for a text in which it knows nothing."""
