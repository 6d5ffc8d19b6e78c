"""The report's terms in plain words, for a reader who has never met them."""

from msgspec import Struct

from offline.evaluation.model_names import DEFAULT
from offline.evaluation.protocols.replay import RETURNING_READS

FEW_READERS = 20
"""Resampling fewer gives intervals that are too narrow to name a winner by."""


class Protocol(Struct, frozen=True):
    title: str
    question: str


PROTOCOLS = {
    "replay": Protocol("Replay", "Does it recommend what readers open next?"),
    "sessions": Protocol("Visits", "Does it pick the next article of a visit?"),
    "impressions": Protocol("Impressions", "Of the articles shown, does it put the clicked ones first?"),
    "paper": Protocol("Unread articles", "Can it match articles to readers by their text alone?"),
}
"""In the order of the page: the closest to live use comes first."""

COLUMNS = {
    "nDCG@10": "1 if what the reader opened comes first, less the lower it stands, and 0 outside the top ten.",
    "HR@10": "The share of lists that have what the reader opened in their top ten.",
    "MRR": "1 if what the reader opened comes first, a half if second, a third if third, and so on.",
    "MRR@10": "1 if what the reader opened comes first, a half if second, and so on; 0 outside the top ten.",
    "AUC": "How often a clicked article stands above one that was passed over. A random order scores 0.5.",
    "RA": "How high the reader's own articles stand: 0 for a random order, and nearer 1 the higher they are.",
    "MAP": "How few other articles stand above the reader's own: 1 if none does. MAP@10 looks at the top ten only.",
    "lead": "The score minus that of the best baseline, on the same requests.",
    "cold articles": "The main score, on articles that nobody had read yet.",
    "new readers": "The main score, for readers who had read nothing yet.",
    "returning readers": f"The main score, for readers who had read at least {RETURNING_READS} articles.",
    "coverage": "Of the articles read in the test period, the share that was ever recommended.",
    "diversity": "How unlike each other the headlines of a list are, from 0 to 1.",
    "clusters": "Groups of similar articles. Each article is in one, unless it is noise.",
    "noise": "The share of articles that fit no cluster.",
    "silhouette": "How much closer articles are to their own cluster than to the next, from −1 to 1, without noise.",
    "Calinski-Harabasz": "The spread between clusters over that within them, without noise. Higher is tidier.",
    "NMI": "How well clusters match the site's sections: 1 if exactly. Chance scores above 0, so compare with the "
    "small figure, which is the score with the sections shuffled.",
    "ARI": "How well clusters match the site's sections: 1 if exactly, and near 0 for chance.",
    "purity": "The share of articles that are in their cluster's commonest section.",
    "topics": "Themes found in the words. An article is a mix of them, and is counted under its strongest.",
    "topic NMI": "NMI for topics in place of clusters.",
}

_ROWS = {
    DEFAULT: "The kind of model that Tidings trains by default.",
    "random": "The articles in a random order.",
    "latest": "The newest articles first.",
    "read next": "What others opened straight after this reader's latest article.",
    "original labels": "The sections that this reader reads most come first.",
    "click rate": "The articles that are clicked most often when shown.",
}
_BY_SECTIONS = " × sections"


def row_meaning(name: str) -> str:
    """What a model or a baseline of this name does."""
    if name.startswith("model"):
        return "A model that was trained beforehand, and given to this evaluation."
    if name.endswith(_BY_SECTIONS):
        return f"{row_meaning(name.removesuffix(_BY_SECTIONS))} The reader's usual sections count for more."
    if name.startswith("trending "):
        return f"The most read articles, where a read counts half after {name.removeprefix('trending ')}."
    encoder, is_pair, clusterer = name.partition("+")
    if is_pair:
        return f"A simpler model, which reads texts with {encoder} and groups them with {clusterer}."
    return _ROWS.get(name, "")
