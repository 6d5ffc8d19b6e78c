"""Placements as stored."""

from tidings.placements import Placement
from tidings.state import layout
from tidings.state.tables import ControlTable

PLACEMENTS = ControlTable(layout.PLACEMENTS, Placement)
STREAMS = ControlTable(layout.STREAMS, bool)
