"""What a model has learned about ranking, in the form that kernels read."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from tidings.engine.jit.kernel import Array, aligned_zeros
from tidings.engine.ranking.network import NETWORK, Network
from tidings.engine.settings import HOUR
from tidings.errors import TidingsError
from tidings.models import DIMENSIONS, Model

USUAL_LIFESPAN = 6 * HOUR


class Ranker(NamedTuple):
    """Arrays by cluster end with an element for noise."""

    networks: Array  # one for lists from the whole catalogue, then one for ordering given candidates
    appeal: Array  # · an article's vector: how well articles like it tend to do
    lifespans: Array
    rarity: Array
    is_paper: bool

    @classmethod
    def of(cls, model: Model) -> Self:
        """The model's weights, and built-in ones for any that it has not learned."""
        built_in = network_arrays([Network.built_in()] * 2) | {
            "appeal": np.zeros(DIMENSIONS),
            "lifespans": np.full(model.cluster_count + 1, USUAL_LIFESPAN),
            "rarity": np.ones(model.cluster_count + 1),
        }
        for name, array in model.ranker.items():
            if name not in built_in or array.shape != built_in[name].shape or not np.isfinite(array).all():
                raise TidingsError(f"the ranker of model {model.id} is damaged; train it again")
        arrays = {name: np.array(array, np.float32) for name, array in (built_in | model.ranker).items()}
        networks = aligned_zeros(2, NETWORK)
        for name in Network._fields:
            networks[name] = arrays[name]
        return cls(networks, arrays["appeal"], arrays["lifespans"], arrays["rarity"], model.recipe == "paper")


def network_arrays(networks: Sequence[Network]) -> dict[str, Array]:
    """The two networks as a model stores them."""
    return {name: np.stack([getattr(network, name) for network in networks]) for name in Network._fields}
