"""Every call that the site makes to Tidings."""

import json
import logging
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from http.client import HTTPException
from typing import Any, Literal
from urllib.parse import quote
from urllib.request import Request, urlopen

from examples.newspaper.stories import Story

PREMIUM = {"attributes.premium": True}
PLACEMENTS: dict[str, dict[str, Any]] = {
    "front": {"n": 7, "limits": [{"by": "section", "max": 2}, {"where": PREMIUM, "min": 1, "max": 2}]},
    "most-read": {"n": 5, "ranker": "trending"},
    "read-next": {"n": 3, "related": 0.7},
    "newsletter": {"n": 4, "max_age": 86400, "limits": [{"by": "section", "max": 2}]},
}

Choice = Literal["follow", "mute"]
log = logging.getLogger(__name__)


class TidingsDownError(Exception):
    """Tidings refused, or did not answer in time."""


@dataclass(frozen=True)
class Box:
    """One list on a page."""

    reasons: dict[str, str]
    """By story id, best first: why it is there."""
    request_id: str | None = None


@dataclass(frozen=True)
class Recommender:
    url: str
    key: str = ""
    timeout: float = 0.5

    def set_up(self, stories: Iterable[Story], site_url: str) -> None:
        for name, placement in PLACEMENTS.items():
            self._call("PUT", f"/placements/{name}", placement)
        self._call("POST", "/articles", [_article(story, site_url) for story in stories])

    def page(self, reader: str, placements: Sequence[str], story_id: str | None = None) -> list[Box]:
        asked = {"user_id": reader, "placements": placements, "article_id": story_id, "explain": True}
        return [
            Box({item["article_id"]: item["reasons"][0]["text"] for item in each["items"]}, each["request_id"])
            for each in self._call("POST", "/page", asked)["lists"]
        ]

    def report(self, reader: str, shown: Iterable[Box], read: str | None = None, came_from: str | None = None) -> None:
        """A page view: what its boxes showed, and the story on it with the list that led there."""
        events = [
            {"user_id": reader, "article_id": story_id, "kind": "impression", "request_id": box.request_id}
            for box in shown
            for story_id in box.reasons
        ]
        if read:
            events.append({"user_id": reader, "article_id": read, "kind": "click", "request_id": came_from})
        if events:
            self._call("POST", "/interactions", events)

    def merge(self, account: str, visitor: str) -> None:
        self._call("POST", f"/users/{quote(account, safe='')}/merge", {"from": visitor})

    def choices(self, reader: str) -> dict[str, Choice]:
        """By section. This site's selectors are all of the form {"section": name}."""
        held = self._call("GET", f"/users/{quote(reader, safe='')}/preferences")
        kinds: tuple[Choice, ...] = ("follow", "mute")
        return {selector["section"]: kind for kind in kinds for selector in held[kind]}

    def choose(self, reader: str, section: str, choice: str) -> None:
        """Anything but "follow" and "mute" undoes the reader's choice."""
        choices = {**self.choices(reader), section: choice}
        body = {kind: [{"section": name} for name in choices if choices[name] == kind] for kind in ("follow", "mute")}
        self._call("PUT", f"/users/{quote(reader, safe='')}/preferences", body)

    def _call(self, method: str, path: str, body: object = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        request = Request(f"{self.url}/v1{path}", data, {"X-API-Key": self.key}, method=method)
        try:
            with urlopen(request, timeout=self.timeout) as answer:
                return json.load(answer)
        except (OSError, HTTPException, ValueError) as error:
            log.warning("Tidings did not take %s %s: %s", method, path, error)
            raise TidingsDownError from error


def _article(story: Story, site_url: str) -> dict[str, Any]:
    return {
        "article_id": story.id,
        "title": story.title,
        "body": story.body,
        "section": story.section,
        "url": f"{site_url}/stories/{story.id}",
        "published_at": time.time() - story.hours_old * 3600,
        "evergreen": story.evergreen,
        "attributes": {"premium": story.premium},
    }
