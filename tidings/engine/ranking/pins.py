"""A pin is a boost that no score can reach. Its size also says how new the pin is, and which place it asks for."""

import numpy as np

from tidings.engine.jit.kernel import Array, inline, step

PINNED = 1000.0  # a score this high is a pin's, and no rule moves it
_AGES = 4096  # more than there can be rules; with a position, the boost is still exact in single precision


def pin_boost(age: int, position: int | None) -> float:
    return PINNED + age + _AGES * (position or 0)


@inline
def pin_score(boost: float | np.float32) -> float:
    return float(PINNED + (boost - PINNED) % _AGES)


@inline
def _position(boost: float) -> int:
    return int((boost - PINNED) // _AGES) if boost >= PINNED else 0


@step
def place_pins(chosen: Array, rows: Array, boosts: Array, places: Array) -> None:
    """In a sorted list, move each pin that has a position there, or to the nearest place that no newer pin has."""
    if not len(boosts) or not len(chosen) or boosts[rows[chosen[0]]] < PINNED:
        return
    for place in range(len(chosen)):
        places[place] = -1
    for candidate in chosen:
        place = min(_position(boosts[rows[candidate]]), len(chosen)) - 1
        if place >= 0:
            while place < len(chosen) - 1 and places[place] >= 0:
                place += 1
            while places[place] >= 0:
                place -= 1
            places[place] = candidate
    place = 0
    for candidate in chosen:
        if not _position(boosts[rows[candidate]]):
            while places[place] >= 0:
                place += 1
            places[place] = candidate
    for place in range(len(chosen)):
        chosen[place] = places[place]
