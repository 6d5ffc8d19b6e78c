"""Encoders: each turns articles into rows of numbers, all zero for one in which it knows nothing."""
