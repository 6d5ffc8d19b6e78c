"""Whether trainers run. They are in no consumer group, so they show it by renewing a lease that they all share."""

import asyncio
import contextlib
import time
from typing import Literal

from tidings.errors import TidingsError
from tidings.state import layout
from tidings.state.leases import Lease
from tidings.stores.store import Store

TRAINING = "training"  # the lease of the one that trains
_PRESENT, _SHARED_TOKEN = "waiting to train", bytes(layout.TOKEN_BYTES)
_BEAT_SECONDS, _PRESENT_SECONDS = 5, 30

TrainerActivity = Literal["training", "waiting", "absent"]


async def show_presence(store: Store) -> None:
    """Until it is cancelled."""
    lease = Lease(store, _PRESENT, _SHARED_TOKEN, _PRESENT_SECONDS)
    while True:
        with contextlib.suppress(TidingsError):  # the trainer's own checks report an outage
            await lease.take()
        await asyncio.sleep(_BEAT_SECONDS)


async def trainer_activity(store: Store) -> TrainerActivity:
    """By this machine's clock, since asking for the store's would be a write."""
    leases = (await store.read(layout.LEASES, [TRAINING.encode(), _PRESENT.encode()])).values
    is_training, is_present = (each and int(each[layout.TOKEN_BYTES :]) / 1e6 > time.time() for each in leases)
    return "training" if is_training else "waiting" if is_present else "absent"
