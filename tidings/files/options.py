"""Options that hold pairs, such as `--columns a=b,c=d`: reading them, and writing them out in advice."""

import re
import shlex
from collections.abc import Iterable

from tidings.errors import TidingsError
from tidings.files.settings import FileSettings


def pairs(settings: FileSettings, option: str) -> list[tuple[str, str]]:
    """The two sides of each `a=b`. Only `--rows` can ask for an empty value."""
    setting: str = getattr(settings, option)
    parts = [part.partition("=") for part in setting.split(",") if part.strip()]
    if not all(left.strip() and (right.strip() or (sign and option == "rows")) for left, sign, right in parts):
        raise TidingsError(f"--{option} takes pairs like a=b,c=d, not {setting!r}")
    return [(left.strip(), right.strip()) for left, _, right in parts]


def extended(settings: FileSettings, option: str, more: Iterable[tuple[str, str]]) -> str:
    """The option as it must be typed. It repeats what was given, because a second flag would replace the first."""
    added = ["=".join(re.sub("[,=]", " ", side)[:100] for side in pair) for pair in more]
    value = ",".join(filter(None, [*added, getattr(settings, option).strip(", ")]))  # a field's first pair wins
    return f"--{option} {shlex.quote(value)}"


def plain_name(name: str) -> str:
    """The same for `Article ID`, `articleId` and `article_id`."""
    return re.sub(r"[\W_]+", "", name).casefold() or name.strip()


def words_of(name: str) -> list[str]:
    """`web`, `title` for `webTitle` and `web_title`."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
