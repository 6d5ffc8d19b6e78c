"""A file of placements, for `simulate`: a JSON object of them by name."""

from pathlib import Path

import msgspec

from tidings.errors import BadEventError, TidingsError
from tidings.files.opening import whole_text
from tidings.placements import Name, Placement


def read_placements(path: Path) -> dict[str, Placement]:
    placements, place = {}, ""
    try:
        for name, fields in msgspec.json.decode(whole_text(path, "utf-8-sig"), type=dict[Name, object]).items():
            place = f"in {name}, "
            placements[name] = msgspec.convert(fields, Placement).checked()
    except (msgspec.DecodeError, BadEventError, RecursionError) as error:
        example = '{"front": {"n": 6}}'
        raise TidingsError(f"{path} is not placements by name, such as {example}: {place}{error!s:.300}") from None
    return placements
