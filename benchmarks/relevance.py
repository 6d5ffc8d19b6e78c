"""`python -m benchmarks.relevance MODEL FILE...`: how good read next and `audience` are on the end of a log.

The model must have been trained on the part before. The whole log is played, and nothing sees ahead.
"""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np

from tidings.engine import lookups
from tidings.engine.audience import AudienceSearch
from tidings.engine.engine import Engine
from tidings.engine.playback import Playback
from tidings.engine.query import Query
from tidings.engine.settings import DAY, HOUR, MINUTE, EngineSettings
from tidings.engine.weightings import ndcg_at
from tidings.events import NOT_READS, Article, Event, Interaction, Request, time_of
from tidings.files import read_events
from tidings.models import Model

NEXT_WITHIN, PAGES, STORIES = 30 * MINUTE, 2000, 300
ALERTED, LEAST_READERS = 0.1, 10
RELATED = (0, 0.25, 0.5, 0.75, 1)
Scores = defaultdict[str, list[tuple[float, ...]]]


def pages(events: Sequence[Event], start: float) -> dict[int, str]:
    """By the position of a read, what its reader read next. If the log has lists, that came from one on the page."""
    has_lists = any(isinstance(event, Interaction) and event.request_id for event in events)
    found, last, seen = {}, dict[str, tuple[int, Interaction]](), set[tuple[str, str]]()
    for position, event in enumerate(events):
        if isinstance(event, Interaction) and event.kind not in NOT_READS:
            before, page = last.get(event.user_id, (0, event))
            is_next = start <= _at(page) > _at(event) - NEXT_WITHIN and (event.user_id, event.article_id) not in seen
            if is_next and page is not event and (not has_lists or (event.request_id and not page.request_id)):
                found[before] = event.article_id
            last[event.user_id] = position, event
            seen.add((event.user_id, event.article_id))
    return found


def stories(events: Sequence[Event], start: float) -> dict[int, set[str]]:
    """By the position of an article, those who read it within a day."""
    new = {
        each.article_id: place for place, each in enumerate(events) if isinstance(each, Article) and _at(each) >= start
    }
    readers = defaultdict[int, set[str]](set)
    for event in events:
        if not isinstance(event, Interaction) or event.kind in NOT_READS or event.article_id not in new:
            continue
        if _at(event) < _at(events[place := new[event.article_id]]) + DAY:
            readers[place].add(event.user_id)
    return {place: user_ids for place, user_ids in readers.items() if len(user_ids) >= LEAST_READERS}


def score_page(playback: Playback, page: Interaction, wanted: str, scores: Scores, shows_headlines: bool) -> None:
    engine, now, reader = playback.engine, playback.now, playback.reader(page.user_id)
    if not (anchor := lookups.article(engine, page.article_id)):
        return
    queries = {f"related {each}": Query(article_id=page.article_id, related=each) for each in RELATED}
    lists = {name: engine.rank(reader, now, query)[0].items for name, query in queries.items()}
    lists["trending"] = engine.rank(reader, now, Query(ranker="trending"))[0].items
    lists["similar"] = lookups.similar(engine, page.article_id, now)
    for name, items in lists.items():
        articles = [each.article for each in lookups.detailed(engine, items) if each.article]
        ids, top = [each.article_id for each in articles], articles[:4]
        gain = ndcg_at(np.array(ids.index(wanted) if wanted in ids else len(ids)))
        age = np.median([now - _at(each) for each in top]) / HOUR
        scores[name].append((float(gain), float(np.mean([each.section == anchor.section for each in top])), float(age)))
        if shows_headlines and name in ("related 0", "related 0.5"):
            click.echo("\n    ".join([f"{anchor.title} ({name})", *(str(each.title) for each in top)]), err=True)


def score_story(playback: Playback, story: Article, wanted: set[str], scores: Scores) -> None:
    readers = playback.roster.readers(list(playback.roster.records))
    if not (wanted := wanted.intersection(readers.user_ids)):
        return
    search = AudienceSearch(
        playback.engine, story.article_id, count := int(len(readers.user_ids) * ALERTED), playback.now
    )
    search.add(playback.roster)
    times = [readers.entries(position)["at"] for position in range(len(readers.user_ids))]
    activity = {
        "most active": list(map(len, times)),
        "most active this week": [(at > playback.now - 7 * DAY).sum() for at in times],
    }
    alerted = {
        name: [readers.user_ids[each] for each in np.argsort(reads)[-count:]] for name, reads in activity.items()
    }
    for name, user_ids in (alerted | {"audience": [user_id for user_id, _ in search.best()]}).items():
        scores[name].append((len(wanted.intersection(user_ids)) / len(wanted),))


@click.command()
@click.argument("model", type=click.Path(exists=True, path_type=Path))
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--share", default=0.25, show_default=True, help="Of the interactions, the last so many are scored.")
@click.option("--headlines", default=0, help="Print so many pages' headlines.")
def main(model: Path, paths: tuple[Path, ...], share: float, headlines: int) -> None:
    events: list[Event] = [event for event in read_events(paths) if not isinstance(event, Request)]
    start = float(np.quantile([_at(event) for event in events if isinstance(event, Interaction)], 1 - share))
    on_pages, on_stories, rng = pages(events, start), stories(events, start), np.random.default_rng(0)
    asked = {*rng.permutation(list(on_pages))[:PAGES].tolist(), *rng.permutation(list(on_stories))[:STORIES].tolist()}
    with_requests = (
        each for at, event in enumerate(events) for each in (event, Request(str(at), "-"))[: 1 + (at in asked)]
    )
    playback, of_pages, of_stories = Playback(Engine(Model.load(model), EngineSettings())), Scores(list), Scores(list)
    for request in playback.requests(with_requests):
        if isinstance(event := events[position := int(request.request_id)], Interaction):
            count = len(of_pages["related 0"])
            score_page(playback, event, on_pages[position], of_pages, count % 50 == 0 and count < 50 * headlines)
        elif isinstance(event, Article):
            score_story(playback, event, on_stories[position], of_stories)
    for name, rows in of_pages.items():
        gain, section, age = np.mean(rows, axis=0)[0], np.mean(rows, axis=0)[1], np.median(rows, axis=0)[2]
        first_four = f"of the first four, {section:.0%} are in the section, {age:.0f} h old"
        click.echo(f"{name:22} nDCG@10 {gain:.3f}; {first_four} ({len(rows)} pages)")
    for name, rows in of_stories.items():
        leads = np.array(of_stories["audience"]) - rows
        lead = f"audience leads by {leads.mean():.3f} ± {1.96 * leads.std() / len(rows) ** 0.5:.3f}"
        click.echo(f"{name:22} reaches {np.mean(rows):.3f} of a story's readers; {lead} ({len(rows)} stories)")


def _at(event: Event) -> float:
    return time_of(event) or 0.0


if __name__ == "__main__":
    main()
