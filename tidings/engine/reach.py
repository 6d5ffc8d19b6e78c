"""How many articles a rule or a selector reaches, and what was probably meant if it reaches none."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from difflib import get_close_matches
from itertools import filterfalse
from typing import NamedTuple

from tidings.engine.catalogue.terms import type_name
from tidings.engine.engine import Engine
from tidings.engine.query import Query
from tidings.events import Article
from tidings.rules import Rule
from tidings.selectors import AllOf, OneOf, Selector, all_of, conditions_in

_SUGGESTIONS, _MOST_COMPARED = 3, 5000
_NOUNS = {"section": "section", "tags": "tag"}


class Reach(NamedTuple):
    matches: int
    warning: str | None


def reach_of(engine: Engine, rule: Rule, now: float) -> Reach:
    """A block counts every article that it hides. A pin or boost counts those that can be recommended."""
    if rule.placement and rule.placement not in engine.placements:
        return Reach(0, f"there is no placement “{rule.placement}”{_suggestion(rule.placement, engine.placements)}")
    query = Query(where=rule.selector)
    query = query.placed(rule.placement, engine.placements[rule.placement]) if rule.placement else query
    named = _count(engine, rule.selector)
    unknown = next(iter(doubts(engine, Query(where=rule.selector), suggests=True)), None)
    if (matches := named if rule.action == "block" else len(engine.offered(now, query))) or unknown:
        return Reach(min(matches, 1) if rule.action == "pin" else matches, unknown)
    if rule.article_id and (article := engine.catalogue.article(rule.article_id)):
        return Reach(0, f"the article cannot be recommended, because {obstacle(engine, article, now)}")
    if rule.article_id:
        return Reach(0, f"no article has the id “{rule.article_id}”{_suggestion_of_id(engine, rule.article_id)}")
    return Reach(0, _why_none(engine, rule.selector))


def reach_of_query(engine: Engine, query: Query, now: float) -> Reach:
    """The articles that a list by this query can hold."""
    matches = len(engine.offered(now, query))
    warnings = [*doubts(engine, query, suggests=True), *([] if matches else [_why_none(engine, query.where)])]
    for _, where, least, _ in query.quotas:
        if least and (found := len(engine.offered(now, replace(query, where=all_of(query.where, where))))) < least:
            cause = f"only {found} articles count towards it" if _count(engine, where) else _why_none(engine, where)
            warnings.append(f"a minimum of {least} cannot be met, as {cause}")
    return Reach(matches, next(iter(warnings), None))


def doubts(engine: Engine, query: Query, suggests: bool = False) -> list[str]:
    """A sentence for each field that no article has, and for each that some have as another type than the query's.

    A suggestion may name a field that only a hidden article has.
    """
    terms, found = engine.catalogue.terms, []
    for field in filterfalse(terms.has, query.fields()):
        found.append(
            f"no article has the field “{field}”{_suggestion(field, terms.fields(), cutoff=0.85) if suggests else ''}"
        )
    asked = defaultdict[str, set[str]](set)
    for each in conditions_in(AllOf((query.where, *(quota.where for quota in query.quotas)))):
        asked[each.field].update(map(type_name, each.terms - {None}) if isinstance(each, OneOf) else [type_name(0)])
    for field, types in asked.items():
        for other in terms.types(field).keys() - types if types else ():
            found.append(f"some articles have “{field}” as {other}, which never matches {' or '.join(sorted(types))}")
    return found


def _count(engine: Engine, selector: Selector) -> int:
    return int(engine.catalogue.articles[engine.scoper.selections.rows(selector)].astype(bool).sum())


def _why_none(engine: Engine, selector: Selector) -> str:
    if named := _count(engine, selector):
        return f"none of the {named:,} articles that it names can be recommended now"
    if (
        not isinstance(selector, OneOf)
        or len(selector.terms) != 1
        or not isinstance(name := next(iter(selector.terms)), str)
    ):
        return "no article matches it"
    field, texts = selector.field, engine.catalogue.terms.texts
    others = (_suggestion(name, texts(other), f"the {noun} ") for other, noun in _NOUNS.items() if other != field)
    suggestion = _suggestion(name, texts(field)) or next(filter(None, others), "")
    return f"no article has the {_NOUNS.get(field, field)} “{name}”{suggestion}"


def obstacle(engine: Engine, article: Article, now: float) -> str:
    published = article.published_at or now
    is_old = max(published, article.refreshed_at or 0) <= now - engine.settings.retention and not article.evergreen
    causes = {
        "it is withdrawn": article.withdrawn,
        "it is deleted, or has no title yet": not article.title,
        "it is under embargo": published > now,
        "it has expired": (article.expires_at or now + 1) <= now,
        f"it is over {engine.settings.retention_days:g} days old": is_old,
        "a rule blocks it": engine.hidden(engine.catalogue.rows_of([article.article_id]), now)[0],
    }
    return next((cause for cause, holds in causes.items() if holds), "the placement leaves it out")


def _suggestion_of_id(engine: Engine, typed: str) -> str:
    """Ids are too many and too alike for a fuzzy search, but editors do paste a headline or a URL."""
    wanted = typed.strip().casefold()
    for article in filter(None, engine.catalogue.articles[: engine.catalogue.size]):
        if any(text and text.casefold() == wanted for text in (article.article_id, article.title, article.url)):
            return f"; did you mean “{article.article_id}”?"
    return ""


def _suggestion(typed: str, known: Iterable[str], prefix: str = "", cutoff: float = 0.7) -> str:
    by_folded = {name.casefold(): name for name in list(known)[:_MOST_COMPARED]}
    close = get_close_matches(typed[:100].strip().casefold(), by_folded, _SUGGESTIONS, cutoff)
    return f"; did you mean {prefix}{' or '.join(f'“{by_folded[name]}”' for name in close)}?" if close else ""
