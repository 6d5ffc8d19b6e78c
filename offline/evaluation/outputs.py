"""Where results may be written."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path

from tidings.errors import TidingsError


def prepare_outputs(outputs: Sequence[Path], inputs: Sequence[Path]) -> None:
    """Check and make their folders before the long work starts."""
    for output, source in product(outputs, inputs):
        if output.resolve() == source.resolve():
            raise TidingsError(f"{output} would overwrite the input; choose another --out")
        if output.resolve().is_relative_to(source.resolve()):
            raise TidingsError(f"{output} would be read as data the next time; choose an --out outside {source}")
    for output in outputs:
        output.parent.mkdir(parents=True, exist_ok=True)
