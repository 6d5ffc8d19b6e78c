"""A made-up site whose subjects and readers are known."""

import functools
import random
from typing import NamedTuple

import pytest

from offline.content import fit_content
from offline.settings import TrainSettings
from tidings.events import Article, Interaction

SUBJECTS = [
    "football goal league coach striker match stadium referee penalty season trophy keeper",
    "bank inflation market shares profit investor bond currency loan dividend merger trader",
    "vaccine doctor hospital virus patient surgery nurse therapy clinic disease symptom cancer",
    "planet rocket orbit telescope galaxy astronaut comet satellite lunar crater asteroid launch",
    "recipe oven garlic butter flour sauce dinner chef kitchen pastry salad spice",
]
FILLER = "today people report week morning says latest local story update"
START = 1_700_000_000


class TextSite(NamedTuple):
    articles: list[Article]
    interactions: list[Interaction]
    subjects: list[int]

    @property
    def texts(self):
        return [article.text for article in self.articles]


def _make_site(count=400, readers=120, seed=0, spell=" ".join):
    rng = random.Random(seed)
    subjects = [number % len(SUBJECTS) for number in range(count)]
    articles = []
    for number, subject in enumerate(subjects):
        words = rng.choices(SUBJECTS[subject].split(), k=8) + rng.choices(FILLER.split(), k=3)
        rng.shuffle(words)
        articles.append(Article(f"a{number}", spell(words), START + number))
    interactions = [
        Interaction(f"r{reader}", f"a{number}", at=START + number + 1)
        for reader in range(readers)
        for number in rng.sample(range(reader % len(SUBJECTS), count, len(SUBJECTS)), min(8, count // len(SUBJECTS)))
    ]
    return TextSite(articles, sorted(interactions, key=lambda interaction: interaction.at), subjects)


@pytest.fixture(scope="session")
def make_site():
    return _make_site


@pytest.fixture(scope="session")
def site():
    return _make_site()


@pytest.fixture(scope="session")
def subject_words():
    return [subject.split() for subject in SUBJECTS]


@pytest.fixture(scope="session")
def fit(site):
    """`fit(encoder="lda")` is a model of the site, fitted once."""

    @functools.cache
    def fitted(**settings):
        settings = {"topic_count": 10, "cluster_count": 5, "min_cluster_share": 0.1} | settings
        return fit_content(site.articles, site.interactions, TrainSettings(**settings))

    return fitted
