"""What passes from a format's reader to the log."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from tidings.errors import TidingsError
from tidings.events import Event
from tidings.files.settings import FileSettings

# Precedence among entries of equal time. Within one, the order of reading holds.
OPENING, ARTICLES, TRAFFIC = range(3)

Entry = tuple[float, int, Event]
"""An event after its time and its precedence."""

UNDATED = float("-inf")
"""The time of an entry that can only be placed once every file is read."""


@dataclass
class ReadContext:
    """The state that the format readers share while they read one set of files."""

    settings: FileSettings
    skipped: Counter[str] = field(default_factory=Counter)
    assumed: Counter[str] = field(default_factory=Counter)
    last_line: tuple[float, int] = (UNDATED, ARTICLES)  # the time and precedence at which the last event file ended
    article_times: dict[str, float] = field(default_factory=dict)  # the place of each article's latest line
    readers_with_history: set[str] = field(default_factory=set)
    shown_only: set[str] = field(default_factory=set)  # undated articles that only count if traffic mentions them
    given_a_date: set[str] = field(default_factory=set)
    read_a_table: bool = False
    options_used: set[tuple[str, str]] = field(default_factory=set)  # the pairs of --columns and --rows that applied
    readings: dict[str, list[Path]] = field(default_factory=dict)  # each way of reading, and the files read that way

    def describe(self, path: Path, reading: str) -> None:
        self.readings.setdefault(reading, []).append(path)


class BadFileError(TidingsError):
    def __init__(self, path: Path, number: int, problem: object, unit: str = "line") -> None:
        super().__init__(f"{path}, {unit} {number}: {problem}")
