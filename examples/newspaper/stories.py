"""What a publishing system would hold. The stories are invented."""

import tomllib
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Story:
    id: str
    section: str
    title: str
    body: str
    hours_old: float
    premium: bool = False
    evergreen: bool = False


def load_stories() -> dict[str, Story]:
    """By id, newest first."""
    tables = tomllib.loads(Path(__file__).with_name("stories.toml").read_text(encoding="utf-8"))
    stories = [Story(name, **fields) for name, fields in tables.items()]
    return {story.id: story for story in sorted(stories, key=lambda story: story.hours_old)}
