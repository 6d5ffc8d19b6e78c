"""Reads users' files (event files, Reddit dumps, tables, MIND) as one log of events in time order."""

from tidings.files.log import EventLog
from tidings.files.reading import read_events

__all__ = ["EventLog", "read_events"]
