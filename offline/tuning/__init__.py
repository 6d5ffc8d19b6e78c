"""Searching training settings for the ones that recommend best. `offline.tuning.search` is the way in."""
