"""What a demo is made of."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field

from streams.demo.stage import Stage
from tidings.events import Article, Event
from tidings.models import Model

Train = Callable[[Sequence[Event]], Model]


@dataclass(frozen=True)
class Script:
    about: str
    """Where the articles and the readers come from."""
    history: list[Event]
    """Trained on, and then sent to the agents."""
    unpublished: list[Article]
    """Held back from the history; one of them becomes the breaking article."""
    traffic: Callable[[Stage], Awaitable[None]]
    """Sends events for as long as the console is open."""
    reader_beats: Mapping[str, str] = field(default_factory=dict)
    """What each simulated reader follows. The model is not told."""
    article_beats: Mapping[str, str] = field(default_factory=dict)
    visit: Callable[[Stage, int], Awaitable[None]] | None = None
    """Has so many simulated readers visit the front page. A log's readers cannot answer to other lists."""
