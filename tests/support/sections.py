"""A small site with a known answer: four sections with words of their own, and readers who keep to one."""

import random

import msgspec
import pytest

from tidings.events import Article, Interaction, time_of

START = 1_700_000_000
WORDS = {
    "sport": "goal match league coach striker stadium umpire trophy penalty keeper",
    "money": "bank shares inflation profit market bonds merger dividend trader currency",
    "science": "planet genome telescope fossil physics neuron climate molecule orbit quantum",
    "food": "recipe butter garlic oven pastry noodle spice kitchen dessert vinegar",
}


@pytest.fixture(scope="session")
def site():
    """480 articles, one every ten minutes. Half of the reads follow a list of five impressions."""
    rng, sections, events, articles = random.Random(0), list(WORDS), [], []
    for number in range(480):
        section, now = sections[number % 4], START + 600 * number
        articles.append(Article(f"a{number}", " ".join(rng.sample(WORDS[section].split(), 5)), now, section=section))
        events.append(articles[-1])
        for visit in range(8 if number > 24 else 0):
            reader, at = rng.randrange(60), now + 10 + 60 * visit
            own = rng.choice([article for article in articles[-24:] if article.section == sections[reader % 4]])
            request_id = f"list{number}-{visit}" if visit % 2 else None
            shown = [own, *rng.sample([other for other in articles[-24:] if other.section != own.section], 4)]
            for article in shown if request_id else ():
                events.append(Interaction(f"r{reader}", article.article_id, "impression", at, request_id))
            events.append(Interaction(f"r{reader}", own.article_id, "click", at + 1, request_id))
    return sorted(events, key=time_of)


@pytest.fixture
def event_file(tmp_path):
    def write(events, name="events.jsonl"):
        lines = ({"type": type(event).__name__.lower(), **msgspec.to_builtins(event)} for event in events)
        (tmp_path / name).write_bytes(b"\n".join(map(msgspec.json.encode, lines)))
        return tmp_path / name

    return write
