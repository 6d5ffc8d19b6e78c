"""A hidden article leaves every list, whatever else is going on."""

import asyncio
import time

import pytest

from streams.worker import articles, embedding
from streams.worker.worker import end_tasks
from tests.support.desk import act, article
from tidings.engine import lookups
from tidings.state import active, holds

WITHDRAWAL = {"article_id": "a1", "withdrawn": True}


def is_hidden(desk, name):
    return bool(lookups.hidden(desk.replica().engine, [name], time.time()))


def test_a_withdrawal_overtakes_a_backlog_of_articles(desk, monkeypatch):
    desk.tell(article(0), article(1), article(2), act("ada", 0))
    log_articles = articles.log_articles

    async def slowly(*arguments):
        await asyncio.sleep(0.3)
        await log_articles(*arguments)

    monkeypatch.setattr(articles, "log_articles", slowly)
    desk.send(*(article(number, published_at=time.time() - 1e8) for number in range(10, 40_000)), WITHDRAWAL)
    desk.until(lambda: desk.list_of("ada") == ["a2"])
    assert not desk.run(desk.is_drained())


def test_a_hold_needs_no_worker_and_ends_when_one_gets_there(desk):
    desk.tell(article(0), article(1))
    desk.stop()

    async def spawn():
        return asyncio.create_task(holds.Lookahead(desk.control).run())

    holding = desk.run(spawn())
    desk.send(WITHDRAWAL, WITHDRAWAL | {"withdrawn": False})
    desk.until(lambda: is_hidden(desk, "a1"))
    desk.start()
    assert not is_hidden(desk, "a1")
    desk.run(end_tasks(holding))


@pytest.mark.parametrize("kind", ["impression", "click"])
def test_a_flood_of_visitors_leaves_no_list_with_a_withdrawn_story(desk, monkeypatch, kind):
    monkeypatch.setattr(active, "MOST_ACTIVE_READERS", 20)
    monkeypatch.setattr("streams.worker.outbox.MOST_ACTIVE_READERS", 20)
    desk.tell(*map(article, range(4)), act("ada", 0), act("ada", 2))
    desk.tell(*(act(f"visitor {number}", 0, kind) for number in range(300)))
    desk.worker.replica.active.trim()
    desk.settle()
    assert "ada" in desk.worker.replica.active
    assert len(desk.worker.replica.active) == 21

    desk.tell(WITHDRAWAL)
    desk.until(lambda: all(item.article_id != "a1" for each in desk.all_lists().values() for item in each[-1].items))


def test_clicks_and_breaking_news_do_not_wait_for_an_archive_to_be_embedded(desk, monkeypatch):
    desk.tell(article(0), article(1), act("ada", 0))
    embed, embedded = embedding.embed_around_poison, []

    def slowly(model, some):
        time.sleep(0.01 * len(some))
        embedded.extend(each.article_id for each in some)
        return embed(model, some)

    monkeypatch.setattr(embedding, "embed_around_poison", slowly)
    archive = [article(number, published_at=time.time() - 1e8) for number in range(10, 5000)]
    desk.send(*archive[:2000], article(2), *archive[2000:], act("bob", 0, at=time.time() - 900), act("cy", 0))
    desk.until(lambda: "a2" in embedded and {"bob", "cy"} <= desk.all_lists().keys())
    assert len(embedded) < 2000
