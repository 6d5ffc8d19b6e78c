"""Editorial rules. They go through the control topic, so workers obey them too and a restart keeps them."""

import contextlib
import time
import uuid
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from streams.http.api.options import AnyId
from streams.http.serving.access import Role
from streams.http.serving.endpoints import endpoint
from streams.http.serving.problems import ProblemError, invalid
from streams.http.state.service import Service
from tidings.engine.rule_reach import reach_of
from tidings.errors import BadEventError, UnavailableError
from tidings.events import Label, Time, convert
from tidings.rules import MAX_RULES, Rule
from tidings.state.rules import RULES

_FULL = {409: f"There are {MAX_RULES} rules in force already."}


class RuleDraft(Struct, kw_only=True, forbid_unknown_fields=True):
    """Names exactly one of `article_id`, `section` and `tag`. A pin names an article."""

    action: Literal["pin", "boost", "block"]
    until: Annotated[float | str, Meta(description="When it ends: Unix seconds or milliseconds, or RFC 3339.")]
    article_id: AnyId | None = None
    section: Label | None = None
    tag: Label | None = None
    factor: Annotated[float, Meta(ge=0.001, le=1000, description="A boost multiplies an article's odds by this.")] = 2


class RuleState(Rule, frozen=True, kw_only=True, omit_defaults=True):
    matches: Annotated[int, Meta(description="The articles that it hides, or that it lifts and can be recommended.")]
    warning: Annotated[str | None, Meta(description="Why it matches nothing, and what may have been meant.")] = None


class Rules(Struct):
    """Those in force, oldest first."""

    rules: list[RuleState]


class _Moment(Struct):
    at: Time


@endpoint("GET", "/v1/rules", Role.ADMIN)
async def list_rules(service: Service) -> Rules:
    """The rules in force."""
    return Rules([_state(service, rule) for rule in (await service.current_engine()).editorial.rules])


@endpoint("POST", "/v1/rules", Role.ADMIN, 201, _FULL)
async def add_rule(service: Service, body: RuleDraft) -> RuleState:
    """Pin, boost or block, under a new id."""
    return await _store(service, _rule(uuid.uuid4().hex[:12], body))


@endpoint("PUT", "/v1/rules/{rule_id}", Role.ADMIN, errors=_FULL)
async def set_rule(service: Service, rule_id: str, body: RuleDraft) -> RuleState:
    """Pin, boost or block, under your own id, replacing any rule that has it."""
    return await _store(service, _rule(rule_id, body))


@endpoint("DELETE", "/v1/rules/{rule_id}", Role.ADMIN, 204, {404: "No rule in force has this id."})
async def delete_rule(service: Service, rule_id: str) -> None:
    """End a rule now."""
    if all(rule.rule_id != rule_id for rule in (await service.current_engine()).editorial.rules):
        raise ProblemError(404, "rule_id: no rule in force has this id", "rule_id")
    await service.control.delete_rules(rule_id)


def _rule(rule_id: str, draft: RuleDraft) -> Rule:
    try:
        until = convert({"at": draft.until}, _Moment).at  # every spelling that an event's time may have
    except BadEventError as error:
        raise invalid(BadEventError(str(error).replace("`$.at`", "`$.until`"))) from None
    if until <= (now := time.time()):
        raise ProblemError(400, "until: this time has passed", "until")
    try:
        return convert(msgspec.to_builtins(draft) | {"rule_id": rule_id, "until": until, "created_at": now}, Rule)
    except BadEventError as error:
        raise ProblemError(400, str(error), "article_id") from None


async def _store(service: Service, rule: Rule) -> RuleState:
    service.check_store()
    async with service.control_lock:
        others = [each for each in (await RULES.all(service.control.store)).values() if each.rule_id != rule.rule_id]
        ended = [other.rule_id for other in others if other.until <= rule.created_at]
        if len(others) - len(ended) >= MAX_RULES:
            raise ProblemError(409, f"there are {MAX_RULES} rules in force, which is the limit; delete one")
        await service.control.set_rule(rule)
        if ended:
            await service.control.delete_rules(*ended)
    with contextlib.suppress(UnavailableError):  # the rule is stored, whatever becomes of its count
        await service.replica.catch_up()
    return _state(service, rule)


def _state(service: Service, rule: Rule) -> RuleState:
    reach = reach_of(service.replica.engine, rule, service.replica.now())
    return RuleState(**msgspec.structs.asdict(rule), matches=reach.matches, warning=reach.warning)
