import asyncio
import json

import pytest

from tidings.brokers.settings import Topic
from tidings.state.backend import embedded
from tidings.state.urls import ArticleUrls

URLS = {
    "ferry": "https://www.news.example/sea/f%C3%A4rja/",
    "7": "https://news.example/?p=7&utm_source=rss",
    "x": "//[",
}


@pytest.mark.parametrize(
    ("url", "article_id"),
    [
        ("http://NEWS.example/sea/färja#comments", "ferry"),
        ("https://news.example/sea/f%C3%A4rja?fbclid=1&utm_medium=social", "ferry"),
        ("https://news.example?from=front&p=7", "7"),
        ("https://news.example/?p=8", None),
        ("https://news.example/", None),
        ("https://other.example/sea/färja", None),
        ("//[", None),
    ],
)
def test_a_visit_finds_its_article_before_any_worker_has(url, article_id):
    async def find():
        control = embedded()
        values = [json.dumps({"article_id": name, "title": "T", "url": each}).encode() for name, each in URLS.items()]
        await control.broker.send(Topic.ARTICLES, [None] * len(values), values)
        return await ArticleUrls(control.broker, control.store, control.inputs.codec).find([url])

    assert asyncio.run(find()).get(url) == article_id
