"""What a model has learned about ranking, in the form that kernels read."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Self, get_args

import numpy as np

from tidings.engine.jit.kernel import Array, aligned_zeros
from tidings.engine.ranking.network import NETWORK, UNITS, Network
from tidings.engine.ranking.signals import FEATURE_NAMES
from tidings.engine.settings import HOUR
from tidings.models import DIMENSIONS, Model, UnservableModelError
from tidings.models.info import Weighting

USUAL_LIFESPAN = 6 * HOUR


class RankerWeights(NamedTuple):
    """Arrays by cluster end with an element for noise."""

    networks: Array  # one for lists from the whole catalogue, then one for ordering given candidates
    appeal: Array  # · an article's vector: how well articles like it tend to do
    lifespans: Array
    rarity: Array

    @classmethod
    def of(cls, model: Model) -> Self:
        """The model's arrays, and built-in ones for any that it has not learned."""
        built_in = network_arrays([Network.built_in()] * 2) | {
            "appeal": np.zeros(DIMENSIONS),
            "lifespans": np.full(model.cluster_count + 1, USUAL_LIFESPAN),
            "rarity": np.ones(model.cluster_count + 1),
        }
        learned = model.ranker | (_in_declared_order(model) if "weights" in model.ranker else {})
        for name, array in learned.items():
            if name not in built_in or array.shape != built_in[name].shape or not np.isfinite(array).all():
                raise UnservableModelError(model.id, f"its ranker's array `{name}` is damaged; train it again")
        arrays = {name: np.array(array, np.float32) for name, array in (built_in | learned).items()}
        networks = aligned_zeros(2, NETWORK)
        for name in Network._fields:
            networks[name][:, : arrays[name].shape[1]] = arrays[name]
        return cls(networks, arrays["appeal"], arrays["lifespans"], arrays["rarity"])

    @classmethod
    def by_weighting(cls, model: Model) -> dict[Weighting, Self]:
        return {name: cls.of(with_weighting(model, name)) for name in get_args(Weighting)}


def with_weighting(model: Model, weighting: Weighting) -> Model:
    """Under the same id. Given candidates keep a network that impressions taught, or else get the built-in weights."""
    if weighting == "learned":
        return model
    for_lists, for_given = RankerWeights.of(model).networks
    networks = [
        Network.trending() if weighting == "trending" else Network.built_in(),
        Network.built_in() if for_given == for_lists else Network.of(for_given),
    ]
    return replace(model, ranker=model.ranker | network_arrays(networks), ranker_features=FEATURE_NAMES)


def network_arrays(networks: Sequence[Network]) -> dict[str, Array]:
    """The two networks as a model stores them, with a row of weights for each of FEATURE_NAMES."""
    return {name: np.stack([getattr(network, name) for network in networks]) for name in Network._fields}


def _in_declared_order(model: Model) -> dict[str, Array]:
    """A feature that is newer than the model gets no weight, so the model ranks as it did."""
    names, stored = model.ranker_features, model.ranker["weights"]
    if unknown := [name for name in names if name not in FEATURE_NAMES]:
        cause = f"its ranker uses features that this release lacks ({', '.join(unknown)})"
        raise UnservableModelError(model.id, f"{cause}; upgrade Tidings, or train it again")
    if len(set(names)) < len(names) or stored.shape != (2, len(names), UNITS):
        cause = f"its ranker is damaged, as weights of shape {stored.shape} do not fit its {len(set(names))} features"
        raise UnservableModelError(model.id, f"{cause}; train it again")
    weights = np.zeros((2, len(FEATURE_NAMES), UNITS), np.float32)
    ranges, places = np.stack([Network.built_in().ranges] * 2), [FEATURE_NAMES.index(name) for name in names]
    weights[:, places] = stored
    if (known := model.ranker.get("ranges", ranges[:, places])).shape != (2, len(names), 2):
        raise UnservableModelError(model.id, "its ranker's array `ranges` is damaged; train it again")
    ranges[:, places] = known
    return {"weights": weights, "ranges": ranges}
