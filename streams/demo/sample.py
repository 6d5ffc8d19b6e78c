"""The 300 news stories that gensim ships: the Lee corpus, from the Australian Broadcasting Corporation, 2001."""

import re
import textwrap
from importlib.metadata import distribution
from pathlib import Path

from streams.demo.audience import simulated_script
from streams.demo.script import Script
from tidings.events import Article

_FILE = "gensim/test/test_data/lee_background.cor"
_HEADLINE_CHARACTERS = 110
_LEAST_MENTIONS = 3
_PREMIUM_CHARACTERS = 1800  # the longest stories stand behind an invented paywall

# What the simulated readers go by: subjects with more stories than one reader gets through. The corpus has no labels.
_BEATS = {
    "cricket": r"cricket|wickets?|innings|bowl\w+|batsm[ae]n|Test",
    "middle-east": r"Israel\w*|Palestin\w+|Arafat|Hamas",
    "afghanistan": r"Afghan\w*|Taliban|Qaeda|Laden",
    "economy": r"econom\w+|interest rates?|[Bb]anks?|markets?|recession|unemployment|budget",
    "unions": r"[Uu]nions?|workers|wages?|Qantas",
}


def sample_script() -> Script:
    stories = Path(str(distribution("gensim").locate_file(_FILE))).read_text("utf-8").splitlines()
    articles = [_article(number, story) for number, story in enumerate(dict.fromkeys(map(str.strip, stories)), 1)]
    beats = {article.article_id: article.tags[0] for article in articles if article.tags}
    return simulated_script("Real news stories from 2001 (ABC, Australia), which gensim ships", articles, beats)


def _article(number: int, story: str) -> Article:
    """The first sentence stands in for a headline. Tags play no part in ranking."""
    lead = re.split(r"(?<=[a-z]{2}\.) ", story, maxsplit=1)[0]
    title = textwrap.shorten(lead.rstrip("."), _HEADLINE_CHARACTERS, placeholder="…")
    opening = story.partition("Meanwhile")[0]  # some go on to round up other news
    mentions, beat = max((len(re.findall(rf"\b(?:{words})\b", opening)), beat) for beat, words in _BEATS.items())
    tags, is_premium = (beat,) if mentions >= _LEAST_MENTIONS else None, len(story) > _PREMIUM_CHARACTERS
    return Article(f"story-{number}", title, body=story, tags=tags, attributes={"premium": is_premium})
