"""Keeping the latest decisions about models."""

from tidings.state.control import Control
from tidings.state.decisions import DECISIONS, Decision
from tidings.state.tables import ControlRecords
from tidings.stores.store import Store

KEPT_DECISIONS = 200


async def list_decisions(store: Store) -> list[Decision]:
    """Oldest first."""
    return sorted((await DECISIONS.all(store)).values(), key=lambda decision: decision.at)


async def keep_decision(control: Control, decision: Decision, effect: ControlRecords | None = None) -> None:
    """Write it, and then the records that carry it out. The oldest decisions beyond the limit go."""
    surplus = (await list_decisions(control.store))[: 1 - KEPT_DECISIONS]
    kept = DECISIONS.records({**dict.fromkeys(map(_name, surplus)), _name(decision): decision})
    await control.write({**kept, **(effect or {})})


def _name(decision: Decision) -> str:
    return f"{decision.at:.6f}"
