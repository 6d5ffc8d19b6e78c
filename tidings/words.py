"""The words for kinds of interaction that files, HTTP and mappings share."""

import re
from typing import get_args

from tidings.events import Kind

SKIP = "skip"
KINDS: dict[str, str] = {kind: kind for kind in get_args(Kind)} | dict.fromkeys(("view", "pageview", "read"), "click")


def plain_word(word: str) -> str:
    """The same for `Page View` and `page_view`, but not for `1` and `-1`."""
    return re.sub(r"[\s_,=]+|(?<=\w)-", "", word).casefold()


def kinds_pattern() -> str:
    """For a JSON Schema, whose patterns cannot ignore case: `KINDS`, as they are commonly spelt."""
    words = ("[ _-]?".join(f"[{letter}{letter.upper()}]" for letter in word) for word in KINDS)
    return f"^(?:{'|'.join(words)})$"
