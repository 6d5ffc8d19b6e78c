"""A demo on the user's own files: the latest part of the log, with its end held back as live traffic."""

import asyncio
import heapq
from collections import deque
from operator import itemgetter

from streams.demo.audience import simulated_script
from streams.demo.script import Script, Train
from streams.demo.stage import Stage
from streams.replay.sending import schedule
from streams.replay.settings import ReplaySettings
from tidings.errors import TidingsError
from tidings.events import NOT_READS, Article, Event, Interaction
from tidings.files import EventLog

LEAST_ARTICLES = 10
LEAST_READS = 20
MOST_ARTICLES, MOST_INTERACTIONS = 10_000, 50_000  # so that it takes a minute, whatever the input
_MOST_ARTICLES_TO_SIMULATE = 2000
_HISTORY_SHARE = 0.8
_EVENTS_PER_SECOND = 10

_Timed = tuple[float, Event]


def recorded_script(log: EventLog, train: Train) -> Script:
    articles, interactions = _latest(log)
    titled = list({event.article_id: event for _, event in articles if event.title and not event.withdrawn}.values())
    if len(titled) < LEAST_ARTICLES:
        raise TidingsError(
            f"the demo needs at least {LEAST_ARTICLES} articles with titles, and the input has {len(titled)}; "
            "add a file of articles, or run `tidings demo` with no files"
        )
    known = {article.article_id for article in titled}
    reads = [at for at, event in interactions if event.article_id in known and event.kind not in NOT_READS]
    if len(reads) < LEAST_READS:
        return _with_simulated_readers(titled[-_MOST_ARTICLES_TO_SIMULATE:], train)

    cut = reads[int(len(reads) * _HISTORY_SHARE)]
    timed: list[_Timed] = list(heapq.merge(articles, interactions, key=itemgetter(0)))
    earlier = {event.article_id for at, event in articles if at <= cut}
    unpublished = [article for article in titled if article.article_id not in earlier]
    if len(earlier) < LEAST_ARTICLES or not unpublished:  # the articles' times say little, so hold back the last one
        unpublished = titled[-1:]
        timed = [(at, event) for at, event in timed if _article_id(event) != titled[-1].article_id]
        cut = cut if len(earlier) >= LEAST_ARTICLES else log.end
    later = [(at, event) for at, event in timed if at > cut]
    is_whole = len(articles) + len(interactions) == len(log) - log.counts["requests"]
    return Script(
        f"Your own articles and readers{'' if is_whole else ', from the latest part of the files'}.",
        [event for at, event in timed if at <= cut],
        unpublished,
        lambda stage: _replay(stage, later),
    )


def _latest(log: EventLog) -> tuple[list[tuple[float, Article]], list[tuple[float, Interaction]]]:
    articles: deque[tuple[float, Article]] = deque(maxlen=MOST_ARTICLES)
    interactions: deque[tuple[float, Interaction]] = deque(maxlen=MOST_INTERACTIONS)
    for at, event in log.timed():
        if isinstance(event, Article):
            articles.append((at, event))
        elif isinstance(event, Interaction):
            interactions.append((at, event))
    return list(articles), list(interactions)


def _article_id(event: Event) -> str | None:
    return event.article_id if isinstance(event, Article | Interaction) else None


def _with_simulated_readers(articles: list[Article], train: Train) -> Script:
    beats = {article.article_id: article.section for article in articles if article.section}
    source = "Your own articles, which come with too few reads"
    if len(set(beats.values())) > 1:
        # Hidden from the model, which would otherwise just read each reader's beat off the section.
        hidden = [Article(each.article_id, each.title, body=each.body, url=each.url) for each in articles]
        return simulated_script(f"{source}; their sections are the beats", hidden, beats)
    clusters = train(articles).embed([article.text for article in articles]).clusters.tolist()
    beats = {article.article_id: f"subject{cluster}" for article, cluster in zip(articles, clusters, strict=True)}
    return simulated_script(f"{source}; clusters of their texts are the beats", articles, beats)


async def _replay(stage: Stage, events: list[_Timed]) -> None:
    span = events[-1][0] - events[0][0] if events else 0
    pace = ReplaySettings(speed=max(1.0, span / max(1, len(events)) * _EVENTS_PER_SECOND), longest_wait=1)
    played = 0.0
    for due, _, event in schedule(events, pace):
        await asyncio.sleep(due - played)
        played = due
        await stage.send([event])
