"""JMESPath expressions, which say where in a record something is."""

import re
from typing import Any

import jmespath
import msgspec
from jmespath import functions
from jmespath.exceptions import JMESPathError

from tidings.errors import BadEventError, TidingsError


class _Functions(functions.Functions):
    """Beyond JMESPath's own. The library finds them by their prefix."""

    @functions.signature({"types": ["string", "null"]}, {"types": ["string"]})
    def _func_match(self, text: str | None, pattern: str) -> str | None:
        found = None if text is None else re.search(pattern, text)
        return found[1 if found.re.groups else 0] if found else None

    @functions.signature({"types": ["string", "null"]})
    def _func_from_json(self, text: str | None) -> Any:
        return None if text is None else msgspec.json.decode(text)


_OPTIONS = jmespath.Options(custom_functions=_Functions())


class Expression:
    """`place` is its name in the settings file, for messages."""

    def __init__(self, text: str, place: str) -> None:
        self._place = place
        try:
            self._compiled = jmespath.compile(text)
            _check_calls(self._compiled.parsed)
        except (ValueError, re.error) as error:
            cause = str(error).partition("\n")[0].removesuffix(":").removesuffix(", for expression")
            raise TidingsError(f"bad setting: `{place}` = {text!r} is not a JMESPath expression: {cause}") from None

    def __call__(self, document: object) -> Any:
        try:
            return self._compiled.search(document, _OPTIONS)
        except (JMESPathError, TypeError, ValueError, msgspec.DecodeError, re.error) as error:
            raise BadEventError(f"{error!s:.200} - in `{self._place}`") from None

    def holds(self, document: object) -> bool:
        """As for JMESPath, in which 0 is true."""
        value = self(document)
        return bool(value) or type(value) in (int, float)


def _check_calls(node: Any) -> None:
    """The library would find a wrong call only when it meets a record, and every record would be refused."""
    children = [child for child in node["children"] if isinstance(child, dict)]
    if node["type"] == "function_expression":
        name, known = node["value"], vars(_Functions)["FUNCTION_TABLE"]
        if name not in known:
            raise ValueError(f"there is no function {name}()")
        wanted = known[name]["signature"]
        if len(children) < len(wanted) or (len(children) > len(wanted) and not wanted[-1].get("variadic")):
            raise ValueError(f"{name}() takes {len(wanted)} argument(s)")
        if name == "match" and children[1]["type"] == "literal":
            re.compile(str(children[1]["value"]))
    for child in children:
        _check_calls(child)
