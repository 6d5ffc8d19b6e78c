"""Showing users' text in a terminal."""

import re

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]+")


def printable(text: str) -> str:
    """One line that cannot move the cursor, change colours or reverse the text around it."""
    return _CONTROLS.sub(" ", text)
