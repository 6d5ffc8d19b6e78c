"""Placements and experiments as stored."""

from tidings.experiments import Experiment
from tidings.placements import Placement
from tidings.results.counts import Group
from tidings.state import layout
from tidings.state.tables import ControlTable

PLACEMENTS = ControlTable(layout.PLACEMENTS, Placement)
EVER_PLACED = ControlTable(layout.EVER_PLACED, bool)
EXPERIMENTS = ControlTable(layout.EXPERIMENTS, Experiment)
OUTCOMES = ControlTable(layout.OUTCOMES, list[Group])
