import asyncio

import numpy as np
import pytest

from tidings.events import Article
from tidings.registry import swap
from tidings.registry.models import publish_model
from tidings.registry.swap import activate
from tidings.state import layout
from tidings.state.replica import Replica
from tidings.stores.store import Change


def assert_serves(replica, model, articles):
    catalogue = replica.engine.catalogue
    rows, expected = catalogue.rows_of(articles), model.embed([article.text for article in articles.values()])
    assert replica.engine.model.id == model.id
    assert np.array_equal(catalogue.tables.vectors[rows], expected.vectors)
    assert np.array_equal(catalogue.tables.clusters[rows], expected.clusters)


@pytest.mark.parametrize("is_following", [True, False])
def test_articles_that_change_after_the_announcement_reach_every_replica(
    memory_site, newsroom, pair_models, monkeypatch, is_following
):
    site, model = memory_site, pair_models[0]
    articles = {article.article_id: article for article in newsroom.events(50)}
    late = [Article("a0", "senate ballot minister", newsroom.now), *newsroom.events(1)]
    site.run(site.stock(articles.values()))
    site.run((replica := Replica(site.store)).catch_up())
    wait, scan, scanned = swap._wait_for_standbys, site.store.scan, []

    async def change_articles_while_waiting(*arguments):
        if is_following:
            await replica.catch_up()
        await wait(*arguments)
        await site.stock(late)
        if is_following:
            await replica.catch_up()

    monkeypatch.setattr(swap, "_wait_for_standbys", change_articles_while_waiting)
    site.run(publish_model(site.control, model))
    site.run(activate(site.control, model))
    monkeypatch.setattr(site.store, "scan", lambda table: scanned.append(table) or scan(table))
    site.run(replica.catch_up())
    assert_serves(replica, model, articles | {article.article_id: article for article in late})
    assert (layout.EMBEDDINGS + model.id in scanned) != is_following


def test_a_process_that_died_while_preparing_holds_a_swap_up_only_once(memory_site, newsroom, pair_models, monkeypatch):
    monkeypatch.setattr(swap, "_PREPARING_SECONDS", 0.1)
    memory_site.run(memory_site.stock(newsroom.events(5)))
    memory_site.run(memory_site.store.commit(Change(write={layout.PREPARING: {b"dead": b"x"}})))
    memory_site.run(publish_model(memory_site.control, pair_models[0]))
    memory_site.run(asyncio.wait_for(activate(memory_site.control, pair_models[0]), 30))
    assert memory_site.run(memory_site.store.count(layout.PREPARING)) == 0
