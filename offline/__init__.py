"""Fitting, choosing and evaluating models."""
