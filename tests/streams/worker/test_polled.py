"""From a feed to a reader's list, on real Kafka and Redis."""

import asyncio
import contextlib

from streams.feeds.poller import Output, Poller
from streams.feeds.settings import Limits
from tests.streams.feeds.conftest import rss, site, start_site  # noqa: F401
from tests.support.desk import act, headline


def test_a_worker_follows_a_feed(real_desk, site, rss):  # noqa: F811
    def poll(**items):
        url = site.page("/feed", rss(**items))
        with contextlib.closing(Poller(real_desk.kafka_settings, Limits(), Output(print, print))) as poller:
            assert asyncio.run(poller.once([url])) == 1
        real_desk.settle()

    items = {f"a{number}": f"<title>{headline(number)}</title><link>/{number}</link>" for number in range(3)}
    real_desk.start()
    poll(**items | {"a1": items["a1"] + '<category>Sport</category><enclosure type="image/png" url="a.png"/>'})
    before = real_desk.facts()["a1"]
    assert (before["section"], before["attributes"]) == ("Sport", {"image": f"{site.url}/a.png"})

    real_desk.tell({"article_id": "a2", "withdrawn": True})
    poll(**items | {"a2": "<title>Corrected</title>"})
    after = real_desk.facts()["a1"]
    assert (after.get("section"), after.get("attributes")) == (None, None)
    assert after["published_at"] == before["published_at"]
    real_desk.tell(act("ada", 0))
    assert (real_desk.list_of("ada"), real_desk.dead_letters()) == (["a1"], [])
