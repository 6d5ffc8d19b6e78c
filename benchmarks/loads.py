"""The traffic that is timed: a generated site of any size, and a real log."""

import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from gensim.parsing.preprocessing import STOPWORDS
from gensim.test.utils import datapath

from offline.settings import TrainSettings
from offline.training import train
from tidings.engine.settings import DAY
from tidings.events import Article, Event, Interaction, time_of
from tidings.files import read_events
from tidings.models import Model

TOPICS, SECTIONS, READS_EACH = 40, 12, 7
SPAN = 3 * DAY
_CHUNK = 100_000


@cache
def _vocabularies() -> list[list[str]]:
    """The words of a few of gensim's news stories for each topic, and last, of them all."""
    stories = Path(datapath("lee_background.cor")).read_text().lower().splitlines()
    texts = [*(" ".join(stories[topic::TOPICS][:3]) for topic in range(TOPICS)), " ".join(stories)]
    return [sorted(set(re.findall("[a-z]{4,}", text)) - STOPWORDS) for text in texts]


def headline(number: int) -> str:
    rng, vocabularies = np.random.default_rng(number), _vocabularies()
    words = [(vocabularies[number % TOPICS], 6), (vocabularies[-1], 3)]
    return " ".join(pool[index] for pool, count in words for index in rng.integers(len(pool), size=count))


class Site:
    """Articles published evenly over three days, and readers who have each read seven.

    A reader favours two topics. Nine reads in ten go to their recent articles, and the tenth to any article at all.
    """

    def __init__(self, readers: int, articles: int) -> None:
        self.readers, self.articles = readers, articles
        self._start, self._rng = time.time() - SPAN, np.random.default_rng(0)
        self._extra = 0

    def history(self) -> Iterator[list[Event]]:
        """In time order, a part at a time."""
        total, published = self.readers * READS_EACH, 0
        order = self._rng.permutation(total) % self.readers
        for start in range(0, total, _CHUNK):
            progress = np.arange(start + 1, min(start + _CHUNK, total) + 1) / total
            counts = np.maximum(1, (progress * self.articles).astype(int))
            articles = [self._article(n, self._start + SPAN * n / self.articles) for n in range(published, counts[-1])]
            published = counts[-1]
            clicks = self._clicks(order[start : start + _CHUNK], counts, (self._start + SPAN * progress).tolist())
            yield sorted([*articles, *clicks], key=lambda event: time_of(event) or 0)

    def clicks(self, readers: Sequence[int] | np.ndarray) -> list[Interaction]:
        """Happening as they are sent."""
        return self._clicks(np.asarray(readers), np.full(len(readers), self.articles), [None] * len(readers))

    def random_clicks(self, count: int) -> list[Interaction]:
        return self.clicks(self._rng.integers(self.readers, size=count))

    def breaking(self) -> Article:
        """As long as a real story, and never embedded before. Its id is also its tag."""
        self._extra += 1
        name, salt = f"breaking-{self._extra}", time.time_ns()
        body = ". ".join(headline(salt - salt % TOPICS + TOPICS * line + self._extra) for line in range(30))
        return Article(name, body.partition(".")[0], body=body, section=f"s{self._extra % SECTIONS}", tags=(name,))

    def _article(self, number: int, at: float) -> Article:
        return Article(f"a{number}", headline(number), at, section=f"s{number % TOPICS % SECTIONS}")

    def _clicks(self, readers: np.ndarray, counts: np.ndarray, times: Sequence[float | None]) -> list[Interaction]:
        rng, size = self._rng, len(readers)
        topics = np.where(rng.random(size) < 0.6, readers, readers // TOPICS) % TOPICS
        numbers = ((counts - 1 - topics) // TOPICS - rng.lognormal(1.5, 1.3, size).astype(int)) * TOPICS + topics
        numbers = np.where((numbers < 0) | (rng.random(size) < 0.1), rng.integers(counts), numbers)
        columns = zip(readers.tolist(), numbers.tolist(), times, strict=True)
        return [Interaction(user_id(reader), f"a{number}", at=at) for reader, number, at in columns]


def user_id(reader: int) -> str:
    return f"reader-{reader:07}"


@dataclass(frozen=True)
class Log:
    """A real log, cut where three quarters of it has happened."""

    past: list[Event]
    future: list[Event]

    @classmethod
    def read(cls, folder: Path) -> "Log":
        events = list(read_events([folder]))
        return cls(events[: len(events) * 3 // 4], events[len(events) * 3 // 4 :])


def trained(events: Sequence[Event], folder: Path) -> Path:
    """A model with default settings. One that is already in the folder is kept."""
    if not folder.exists():
        train(events, TrainSettings()).save(folder)
    Model.load(folder).embed([event.text for event in events if isinstance(event, Article)])
    return folder
