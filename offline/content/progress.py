"""Progress bars for the steps of training."""

from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress(label: str, unit: str, items: Iterable[Any] | None = None, total: int | None = None) -> Any:
    """Drawn in a terminal only: a trainer's log has no use for it."""
    return tqdm(items, label, total, leave=False, unit=f" {unit}", disable=None)
