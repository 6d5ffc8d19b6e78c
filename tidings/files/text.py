"""Text as exports leave it: placeholders that stand for nothing, and HTML entities."""

import html
import html.entities
import re


def _in_any_case(words: str) -> frozenset[str]:
    return frozenset(form for word in words.split("|") for form in (word, word.lower(), word.upper(), word.title()))


NO_TEXT = frozenset({"", "\\N", "undefined", "Auto Draft"}) | _in_any_case(
    "(not set)|(none)|(null)|(no title)|(untitled)|(unknown)|(blank)|(empty)|<NA>|<nil>|<null>|[null]|[deleted]"
    "|[removed]|[object Object]|#N/A|#REF!|#VALUE!|#NAME?"
)
"""What programs write for no value, and no editor would write as a headline."""

MISSING = NO_TEXT | {"-", "NA", "None", "NaN", "nan", "NaT", "nil"} | _in_any_case("N/A|NULL|undefined")
"""The same, and words that a title or a body might mean."""

NO_READER = (
    MISSING
    | _in_any_case("anonymous|(anonymous)|guest|unknown|none|not set|deleted")
    | {"00000000-0000-0000-0000-000000000000"}
)

_REMOVED = re.compile(r"\[\s?(?:deleted|removed)(?:\sby\s.*)?\s?\]", re.IGNORECASE)
_ENTITY = re.compile(r"&(?:amp;)?(#\d{1,7};|#[xX][\da-fA-F]{1,6};|\w{1,32};)")  # often escaped twice


def is_removed(text: str) -> bool:
    """Whether this is the notice that stands where a post was."""
    return text.startswith("[") and _REMOVED.fullmatch(text) is not None


def unescaped(text: str) -> str:
    """Only whole entities, since `html.unescape` also finds `&copy` in `?a&copy=1`."""
    return _ENTITY.sub(_character, text) if "&" in text else text


def _character(entity: re.Match[str]) -> str:
    name = entity[1]
    return html.unescape(f"&{name}") if name[0] == "#" else html.entities.html5.get(name, f"&{name}")
