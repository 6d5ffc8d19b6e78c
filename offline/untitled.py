"""Makes a log with no titles playable: the engine lists only articles that have been given one."""

from collections.abc import Sequence

from tidings.events import Article, Event, Request, time_of


def with_implied_articles(events: Sequence[Event]) -> Sequence[Event]:
    """If no article has a title, each is published with an empty one at its first dated mention."""
    if any(isinstance(event, Article) and event.title is not None for event in events):
        return events
    published: set[str] = set()
    completed: list[Event] = []
    for event in events:
        if not isinstance(event, Request) and event.article_id not in published and (at := time_of(event)):
            published.add(event.article_id)
            completed.append(Article(event.article_id, "", at))
        completed.append(event)
    return completed
