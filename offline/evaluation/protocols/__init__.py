"""Ways to turn a log into an experiment: events to train on, and queries with their relevant articles."""
