"""The same paper with no backend calls at all: a feed, and pages with a script tag."""

from collections.abc import Iterable, Mapping
from email.utils import formatdate
from html import escape
from time import time
from wsgiref.types import StartResponse, WSGIEnvironment
from wsgiref.util import application_uri

from examples.newspaper.pages import STYLE
from examples.newspaper.stories import Story

_TEMPLATE = """<template><article>
  <p class="kicker"><span class="section" data-field="section"></span></p>
  <h3><a data-field="url"><span data-field="title"></span></a></h3>
</article></template>"""
# A real site has its consent tool make these calls.
_CONSENT = """<button onclick="localStorage.consent = 1; tidings.push(['consent'])">Remember what I read</button>
<button onclick="delete localStorage.consent; tidings.push(['consent', false])">Do not</button>
<script>window.tidings ||= []; if (localStorage.consent) tidings.push(["consent"])</script>"""


class StaticSite:
    def __init__(self, stories: Mapping[str, Story], tidings_url: str, public_key: str) -> None:
        self._stories, self._started = stories, time()
        self._script = f'<script async src="{escape(tidings_url)}/tidings.js" data-key="{escape(public_key)}"></script>'

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        status, media_type, path = "200 OK", "text/html", environ["PATH_INFO"]
        if path == "/style.css":
            media_type, text = "text/css", STYLE
        elif path == "/feed.xml":
            media_type, text = "application/rss+xml", self._feed(application_uri(environ))
        elif path == "/":
            text = self._page("Front page", path, self._box("For you", 8))
        elif story := self._stories.get(path.removeprefix("/stories/")):
            main = f'<article class="story"><h1>{escape(story.title)}</h1><p>{escape(story.body)}</p></article>'
            text = self._page(story.title, path, main + self._box("Read next", 3))
        else:
            status, text = "404 Not Found", "There is no such page."
        start_response(status, [("Content-Type", f"{media_type}; charset=utf-8")])
        return [text.encode()]

    def _box(self, heading: str, count: int) -> str:
        """What it holds to begin with stays if Tidings does not answer."""
        latest = list(self._stories.values())[:count]
        own = "".join(
            f'<article><h3><a href="/stories/{each.id}">{escape(each.title)}</a></h3></article>' for each in latest
        )
        return f'<h2>{heading}</h2><section id="box" data-tidings data-n="{count}">{_TEMPLATE}{own}</section>'

    def _page(self, title: str, path: str, main: str) -> str:
        return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(title)} · The Harbour Post</title>
<link rel="canonical" href="{escape(path)}">
<link rel="stylesheet" href="/style.css">
{self._script}
<header><a class="masthead" href="/">The Harbour Post</a><nav>{_CONSENT}</nav></header>
<main>{main}</main>
<footer>An example for Tidings. Every story is invented.</footer>
</html>"""

    def _feed(self, site_url: str) -> str:
        items = "".join(
            f'<item><guid isPermaLink="false">{story.id}</guid><title>{escape(story.title)}</title>'
            f"<link>{escape(site_url)}stories/{story.id}</link><category>{escape(story.section)}</category>"
            f"<description>{escape(escape(story.body))}</description>"
            f"<pubDate>{formatdate(self._started - story.hours_old * 3600)}</pubDate></item>"
            for story in self._stories.values()
        )
        return f'<rss version="2.0"><channel><title>The Harbour Post</title>{items}</channel></rss>'
