"""Measuring how well models recommend, with lists from the live engine.

`offline.evaluation.study` is the way in; `offline.evaluation.comparison` weighs trained models against each other.
"""
