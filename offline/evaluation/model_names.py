"""What a report calls its models, and which of them it opens with."""

from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath

DEFAULT = "learned"
_GIVEN = "model"
_LONGEST = 28


def without_paths(names: Sequence[str]) -> list[str]:
    """`model /srv/ann/june` becomes `model june`: a report is sent to others, and a path is no business of theirs.

    Folders of the same name are told apart by their parents, or else by a number.
    """
    paths = [PurePath(name.removeprefix(f"{_GIVEN} ")) for name in names]
    folders = Counter(path.name for path in paths)
    tails = [_shortened(str(PurePath(path.parent.name if folders[path.name] > 1 else "", path.name))) for path in paths]
    short = [_GIVEN if tail in (_GIVEN, ".") else f"{_GIVEN} {tail}" for tail in tails]
    return [name if short.count(name) == 1 else f"{name} ({number})" for number, name in enumerate(short, 1)]


def featured(given: Sequence[str], trained_here: Sequence[str]) -> list[str]:
    """The user's own models and the default recipe; failing both, the first that was asked for.

    Never the best of several: having been picked for its score, it would flatter.
    """
    return [*given, *(name for name in trained_here if name == DEFAULT)] or list(trained_here[:1])


def _shortened(text: str) -> str:
    half = _LONGEST // 2
    return text if len(text) <= _LONGEST else f"{text[:half]}…{text[1 - half :]}"
