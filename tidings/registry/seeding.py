"""The model that a worker is started with."""

import logging
import time

from tidings.models import Model
from tidings.registry.decisions import list_decisions
from tidings.registry.models import publish_model
from tidings.registry.swap import activate
from tidings.state.control import Control
from tidings.state.models import SEEDS, Wanted

log = logging.getLogger(__name__)


async def seed(control: Control, model: Model) -> None:
    """Activate it if it has never been active. A restart must not undo what a trainer or an operator has done since."""
    await control.sync()
    store = control.store
    wanted, is_noted = await Wanted.read(store), bool(await SEEDS.some(store, [model.id]))
    replaced = [decision.previous for decision in await list_decisions(store)]
    if not (is_noted or model.id in wanted.history or model.id in replaced):
        await publish_model(control, model)
        await activate(control, model)
    elif wanted.latest != model.id:
        log.info("--model has had its turn, so the active model stays", extra={"model": wanted.latest})
    if not is_noted:
        await control.write(SEEDS.records({model.id: time.time()}))
