"""Ways to turn a log into an experiment: events to train on, and questions whose answers the log knows."""
