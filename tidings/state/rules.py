"""Editorial rules as stored."""

from tidings.rules import Rule
from tidings.state import layout
from tidings.state.tables import ControlTable
from tidings.stores.store import Store

RULES = ControlTable(layout.RULES, Rule)


async def list_rules(store: Store) -> list[Rule]:
    """With those that have ended and are not deleted yet."""
    return list((await RULES.all(store)).values())
