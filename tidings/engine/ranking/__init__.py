"""From a reader to a list: profile, candidates, features, scores, selection. `pipeline` runs them in that order."""
