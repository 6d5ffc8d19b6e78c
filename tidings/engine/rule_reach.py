"""How many articles a rule reaches, and what was probably meant if it reaches none."""

from difflib import get_close_matches
from typing import NamedTuple

from tidings.engine.engine import Engine
from tidings.events import Article
from tidings.rules import Rule, targets_of

_SUGGESTIONS = 3


class Reach(NamedTuple):
    matches: int
    warning: str | None


def reach_of(engine: Engine, rule: Rule, now: float) -> Reach:
    """A block counts every article that it hides. A pin or boost counts those that can be recommended."""
    catalogue = engine.catalogue
    named = catalogue.having(*targets_of([rule])) & catalogue.articles[: catalogue.size].astype(bool)
    if matches := int((named if rule.action == "block" else named & engine.offered(now)).sum()):
        return Reach(matches, None)
    if rule.article_id and (article := catalogue.article(rule.article_id)):
        return Reach(0, f"the article cannot be recommended, because {_obstacle(engine, article, now)}")
    if named.any():
        return Reach(0, f"none of the {named.sum():,} articles that it names can be recommended now")
    sections, tags = catalogue.labels()
    if rule.article_id:
        return Reach(0, f"no article has the id “{rule.article_id}”{_suggestion_of_id(engine, rule.article_id)}")
    kind, name, known, other_kind, others = (
        ("section", rule.section, sections, "tag", tags)
        if rule.section
        else ("tag", rule.tag, tags, "section", sections)
    )
    suggestion = _suggestion(name or "", known) or _suggestion(name or "", others, f"the {other_kind} ")
    return Reach(0, f"no article has the {kind} “{name}”{suggestion}")


def _obstacle(engine: Engine, article: Article, now: float) -> str:
    published = article.published_at or now
    causes = {
        "it is withdrawn": article.withdrawn,
        "it is deleted, or has no title yet": not article.title,
        "it is under embargo": published > now,
        "it has expired": (article.expires_at or now + 1) <= now,
        f"it is over {engine.settings.retention_days:g} days old": published <= now - engine.settings.retention,
    }
    return next((cause for cause, holds in causes.items() if holds), "a rule blocks it")


def _suggestion_of_id(engine: Engine, typed: str) -> str:
    """Ids are too many and too alike for a fuzzy search, but editors do paste a headline or a URL."""
    wanted = typed.strip().casefold()
    for article in filter(None, engine.catalogue.articles[: engine.catalogue.size]):
        if any(text and text.casefold() == wanted for text in (article.article_id, article.title, article.url)):
            return f"; did you mean “{article.article_id}”?"
    return ""


def _suggestion(typed: str, known: list[str], prefix: str = "") -> str:
    by_folded = {name.casefold(): name for name in known}
    close = get_close_matches(typed.strip().casefold(), by_folded, _SUGGESTIONS, cutoff=0.7)
    return f"; did you mean {prefix}{' or '.join(f'“{by_folded[name]}”' for name in close)}?" if close else ""
