"""What an editor asks of the catalogue: which stories have these words, why one is shown or not, what a list holds."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tidings import playground
from tidings.engine.catalogue.catalogue import Catalogue
from tidings.engine.engine import Engine
from tidings.engine.jit.kernel import Array
from tidings.engine.query import EVERYTHING, Query
from tidings.engine.ranking.pins import PINNED
from tidings.engine.reach import obstacle
from tidings.engine.readers import Readers
from tidings.engine.settings import HOUR
from tidings.events import Article, Item, selector_at
from tidings.placements import Quota
from tidings.rules import Rule
from tidings.selectors import Selector, one_of

_FOLDED_AT_ONCE = 1000
_INVENTED_READS = 5
_ACCENTS, _GAPS = re.compile("[\u0300-\u036f]"), re.compile(r"\W+")


class Vocabulary(NamedTuple):
    fields: list[str]
    sections: list[str]
    tags: list[str]


class HeadlineIndex:
    """Headlines without case, accents or punctuation, by row. It follows the catalogue only when it is asked to."""

    def __init__(self) -> None:
        self._catalogue: Catalogue | None = None
        self._revision = -1
        self._folded: list[str] = []
        self._stale: Array = np.arange(0)

    def catch_up(self, engine: Engine) -> bool:
        """Do a few milliseconds' work. Returns whether it is ready for `search`."""
        catalogue = engine.catalogue
        if catalogue is not self._catalogue or catalogue.revision != self._revision:
            edited = catalogue.edited_since(self._revision) if catalogue is self._catalogue else None
            if edited is None:
                self._folded, self._stale = [], np.arange(catalogue.size)
            else:
                self._stale = np.union1d(self._stale, edited)
            self._catalogue, self._revision = catalogue, catalogue.revision
        self._folded += [""] * (catalogue.size - len(self._folded))
        rows, self._stale = self._stale[:_FOLDED_AT_ONCE], self._stale[_FOLDED_AT_ONCE:]
        for row, article in zip(rows.tolist(), catalogue.articles[rows], strict=True):
            self._folded[row] = f" {_folded(article.title)}" if article and article.title else ""
        return not len(self._stale)

    def search(self, engine: Engine, text: str, most: int) -> tuple[list[str], int]:
        """The best ids, and how many match. An id or a URL comes first, then matches at words' starts, newest first."""
        catalogue, folded, text = engine.catalogue, self._folded, text.strip()
        words = sorted(set(_folded(text).split()), key=len, reverse=True)
        first, *others = words or [text or " "]
        rows = [row for row, headline in enumerate(folded) if first in headline]
        for word in others:
            rows = [row for row in rows if word in folded[row]]
        at_starts = rows
        for start in (f" {word}" for word in words):
            at_starts = [row for row in at_starts if start in folded[row]]
        named = engine.scoper.selections.rows(one_of("url", [text])) if "://" in text else catalogue.rows_of([text])
        tiers = np.zeros(len(folded), np.int8)
        tiers[rows], tiers[at_starts], tiers[named[catalogue.is_dated(named)]] = 1, 2, 3
        best: list[int] = []
        for tier in (3, 2, 1):
            best += _newest(engine, np.flatnonzero(tiers == tier), most - len(best)).tolist()
        return catalogue.ids[best].tolist(), int(np.count_nonzero(tiers))


def why_not_shown(engine: Engine, article: Article, now: float, placement: str | None = None) -> str | None:
    """None if real readers can be offered it: in this placement, or else in a plain list."""
    rows = engine.catalogue.rows_of([article.article_id])
    if not engine.catalogue.open_at(now, rows)[0] or engine.hidden(rows, now)[0]:
        return obstacle(engine, article, now)
    if _matches(engine, playground.HEADLINES, rows):
        return "it is a test headline, which only the playground shows"
    if placement and (cause := _why_not_placed(engine, rows, now, placement)):
        return cause
    policy = engine.policy(engine.placements[placement].ranker if placement else None)
    boosts = engine.editorial.boosts(now, policy, placement).by_row
    return "it is in no cluster, which this ranker asks for" if len(boosts) and boosts[rows[0]] == -np.inf else None


def rules_about(engine: Engine, article_id: str, rules: Sequence[Rule]) -> list[Rule]:
    rows = engine.catalogue.rows_of([article_id])
    return [rule for rule in rules if _matches(engine, rule.selector, rows)]


def invented_list(engine: Engine, query: Query, now: float, read: Sequence[str] = ()) -> list[Item]:
    """For somebody who has read these and nothing else. They are in no experiment."""
    nobody = Readers.join([""], [None], engine.model.id)
    return engine.rank(engine.current(nobody, now, read), now, query)[0].items


def invented_reads(engine: Engine, section: str, now: float) -> list[str]:
    """A few of a section's middling stories, so that its best are left to recommend."""
    rows = engine.offered(now, replace(EVERYTHING, where=one_of("section", [section])))
    rows = _newest(engine, rows, len(rows))
    ids: list[str] = engine.catalogue.ids[rows[len(rows) // 2 :][:_INVENTED_READS]].tolist()
    return ids


def vocabulary(engine: Engine, most: int) -> Vocabulary:
    terms = engine.catalogue.terms
    fields = [field for field in terms.fields() if field != playground.HEADLINE_FIELD]
    return Vocabulary(fields[:most], *(sorted(terms.texts(field)[-most:]) for field in ("section", "tags")))


def _why_not_placed(engine: Engine, rows: Array, now: float, name: str) -> str | None:
    placement = engine.placements[name]
    blocks = (rule for rule in engine.editorial.rules if rule.action == "block" and rule.placement == name)
    if any(_matches(engine, rule.selector, rows) for rule in blocks):
        return "a rule blocks it here"
    for field, wanted in (placement.where or {}).items():
        if not _matches(engine, selector_at({field: wanted}, "where"), rows):
            unmet = {"not": "excludes it", "any": "has no alternative that it meets"}
            return f"the placement's filter {unmet.get(field, f'leaves it out by “{field}”')}"
    if placement.max_age and engine.catalogue.tables.listings["dated"][rows[0]] < now - placement.max_age:
        return f"it is older than the {round(placement.max_age / HOUR, 2):g} h that the placement allows"
    boosts = engine.editorial.boosts(now, engine.policy(placement.ranker), name).by_row
    is_pinned = len(boosts) and boosts[rows[0]] >= PINNED
    if not is_pinned and any(_bars(engine, quota, rows) for quota in placement.quotas):
        return "a quota allows none of its kind"
    return None


def _bars(engine: Engine, quota: Quota, rows: Array) -> bool:
    if quota.most or not _matches(engine, quota.where, rows):
        return False
    return not (quota.by and _matches(engine, selector_at({quota.by: None}, "by"), rows))


def _matches(engine: Engine, selector: Selector, rows: Array) -> bool:
    return bool(engine.scoper.selections.of(selector).has(rows)[0])


def _newest(engine: Engine, rows: Array, most: int) -> Array:
    ages = -engine.catalogue.tables.listings["dated"][rows]
    chosen = np.argpartition(ages, most)[:most] if most < len(rows) else np.arange(len(rows))
    newest: Array = rows[chosen[np.lexsort((-rows[chosen], ages[chosen]))]]
    return newest


def _folded(text: str) -> str:
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold()
    return _GAPS.sub(" ", plain)
