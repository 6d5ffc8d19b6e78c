"""Where in the article topic release 0.1.0 ended. Until then a tombstone was a withdrawal, and so it stays."""

from tidings.brokers.settings import Topic
from tidings.state import layout
from tidings.state.control import Control
from tidings.state.cutoffs import Cutoff
from tidings.state.offsets import read_offsets
from tidings.state.tables import ControlTable

_UPGRADE = ControlTable(layout.UPGRADE, Cutoff)
_NAME = "articles"


async def upgrade_cutoff(control: Control) -> Cutoff:
    """This release stores it before its first batch, so any trace of a worker without it is that release's."""
    await control.sync()
    if not (stored := await _UPGRADE.some(control.store, [_NAME])):
        broker = control.broker
        has_run = (
            await read_offsets(control.store)
            or any(await broker.worker_offsets(Topic.ARTICLES))
            or any((await broker.offsets(Topic.RECOMMENDATIONS)).ends)
        )
        cutoff = await Cutoff.now(broker, Topic.ARTICLES) if has_run else Cutoff("", [])
        await control.sync()  # the traces may be those of a worker that started a moment before us
        if not (stored := await _UPGRADE.some(control.store, [_NAME])):
            await control.write(_UPGRADE.records(stored := {_NAME: cutoff}))
    return stored[_NAME]
