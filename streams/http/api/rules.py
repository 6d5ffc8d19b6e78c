"""Editorial rules. They go through the control topic, so workers obey them too and a restart keeps them."""

import time
import uuid
from datetime import datetime
from typing import Annotated
from zoneinfo import ZoneInfo

import msgspec
from msgspec import Meta, Struct

from streams.http.api.options import AnyId
from streams.http.serving.access import Caller, Role
from streams.http.serving.endpoints import endpoint
from streams.http.serving.problems import ProblemError
from streams.http.state.service import Service
from tidings.engine import lookups
from tidings.engine.reach import reach_of
from tidings.errors import BadEventError
from tidings.events import Label, Time, convert, selector_at
from tidings.placements import Filter
from tidings.rules import MAX_RULES, Action, Factor, OnlyIn, Position, Rule
from tidings.state.rules import RULES

_FULL = {409: f"There are {MAX_RULES} rules in force already."}
_LONGEST_TARGET = 120  # so that the list of changes cuts off nothing after it


class RuleDraft(Struct, kw_only=True, forbid_unknown_fields=True):
    """Names exactly one of `article_id`, `section`, `tag` and `where`. A pin names an article, or has a `where`."""

    action: Action
    until: Annotated[float | str, Meta(description="When it ends: Unix seconds or milliseconds, or RFC 3339.")]
    starts_at: Annotated[float | str | None, Meta(description="When it starts. By default, now.")] = None
    article_id: AnyId | None = None
    section: Label | None = None
    tag: Label | None = None
    where: Filter = None
    placement: OnlyIn = None
    factor: Factor = 2
    position: Position = None


class RuleState(Rule, frozen=True, kw_only=True, omit_defaults=True):
    matches: Annotated[int, Meta(description="The articles that it hides, or that it lifts and can be recommended.")]
    warning: Annotated[str | None, Meta(description="Why it matches nothing, and what may have been meant.")] = None
    title: Annotated[str | None, Meta(description="The headline of its `article_id`.")] = None


class Rules(Struct):
    """Those in force or yet to start, oldest first."""

    rules: list[RuleState]


class _Moment(Struct):
    at: Time


@endpoint("GET", "/v1/rules", Role.EDITOR)
async def list_rules(service: Service) -> Rules:
    """The rules in force, and those yet to start."""
    await service.current_engine()
    return Rules([_state(service, rule) for rule in service.replica.rules])


@endpoint("POST", "/v1/rules", Role.EDITOR, 201, _FULL)
async def add_rule(service: Service, caller: Caller, body: RuleDraft) -> RuleState:
    """Pin, boost or block, under a new id."""
    return await _store(service, caller, _rule(uuid.uuid4().hex[:12], body))


@endpoint("PUT", "/v1/rules/{rule_id}", Role.EDITOR, errors=_FULL)
async def set_rule(service: Service, caller: Caller, rule_id: str, body: RuleDraft) -> RuleState:
    """Pin, boost or block, under your own id, replacing any rule that has it."""
    return await _store(service, caller, _rule(rule_id, body))


@endpoint("DELETE", "/v1/rules/{rule_id}", Role.EDITOR, 204, {404: "No rule in force has this id."})
async def delete_rule(service: Service, caller: Caller, rule_id: str) -> None:
    """End a rule now."""
    await service.current_engine()
    if not (rule := next((each for each in service.replica.rules if each.rule_id == rule_id), None)):
        raise ProblemError(404, "rule_id: no rule in force has this id", "rule_id")
    await service.change(caller, f"Ended the {_described(service, rule)}", RULES.records({rule_id: None}))


def _rule(rule_id: str, draft: RuleDraft) -> Rule:
    until, now = _time(draft.until, "until"), time.time()
    starts_at = None if draft.starts_at is None else _time(draft.starts_at, "starts_at")
    if until <= max(now, starts_at or 0):
        raise ProblemError(
            400, f"until: this time {'has passed' if until <= now else 'is not after `starts_at`'}", "until"
        )
    if draft.position and draft.action != "pin":
        raise ProblemError(400, "position: only a pin has one", "position")
    selector_at(draft.where, "where")
    times = {"until": until, "starts_at": starts_at, "created_at": now}
    try:
        return convert(msgspec.to_builtins(draft) | {"rule_id": rule_id} | times, Rule)
    except BadEventError as error:
        raise ProblemError(400, str(error), "article_id") from None


def _time(given: float | str, field: str) -> float:
    try:
        return convert({"at": given}, _Moment).at  # every spelling that an event's time may have
    except BadEventError as error:
        raise BadEventError(str(error).replace("`$.at`", f"`$.{field}`")) from None


async def _store(service: Service, caller: Caller, rule: Rule) -> RuleState:
    service.check_store()
    async with service.control_lock:
        others = [each for each in (await RULES.all(service.control.store)).values() if each.rule_id != rule.rule_id]
        ended = [other.rule_id for other in others if other.until <= rule.created_at]
        if len(others) - len(ended) >= MAX_RULES:
            raise ProblemError(409, f"there are {MAX_RULES} rules in force, which is the limit; delete one")
        records = RULES.records({**dict.fromkeys(ended), rule.rule_id: rule})
        await service.change(caller, f"Set a {_described(service, rule)} {_period(service, rule)}", records)
    return _state(service, rule)


def _described(service: Service, rule: Rule) -> str:
    article = lookups.article(service.replica.engine, rule.article_id) if rule.article_id else None
    target = (
        (article and article.title)
        or rule.article_id
        or rule.section
        or rule.tag
        or msgspec.json.encode(rule.where).decode()
    )
    details = {
        f" by a factor of {rule.factor:g}": rule.action == "boost",
        f" at position {rule.position}": rule.position,
        f" in {rule.placement}": rule.placement,
    }
    named = target if len(target) <= _LONGEST_TARGET else f"{target[: _LONGEST_TARGET - 1]}…"
    return f"{rule.action} of “{named}”{''.join(text for text, applies in details.items() if applies)}"


def _period(service: Service, rule: Rule) -> str:
    zone = ZoneInfo(service.replica.settings.site_time_zone)
    times = {"from": rule.starts_at, "until": rule.until}
    return " ".join(f"{word} {datetime.fromtimestamp(at, zone):%F %R %Z}" for word, at in times.items() if at)


def _state(service: Service, rule: Rule) -> RuleState:
    reach = reach_of(service.replica.engine, rule, service.replica.now())
    (title,) = lookups.titles(service.replica.engine, [rule.article_id or ""])
    return RuleState(**msgspec.structs.asdict(rule), matches=reach.matches, warning=reach.warning, title=title)
