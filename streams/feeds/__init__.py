"""Publishes the entries of RSS and Atom feeds as articles. `poller.py` has the sequence."""
