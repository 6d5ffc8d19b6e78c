"""Settings come in groups by subject. A flag beats a `TIDINGS_*` variable, which beats the TOML file."""

import os
import re
import tomllib
from collections.abc import Collection, Mapping
from datetime import date
from pathlib import Path
from typing import Any, ClassVar, Self

import msgspec

from tidings.errors import TidingsError

# Kubernetes sets TIDINGS_PORT so for a Service named `tidings`, and TIDINGS_STATUS_PORT for `tidings-status`.
_SERVICE_LINK = re.compile(r"\w+_PORT=(tcp|udp|sctp)://\S+")


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """A group of settings. Each field has a default and a `Meta(description=...)`, and its name is unique to it."""

    tables: ClassVar[tuple[str, ...]] = ()
    """The fields that are tables in the file, and JSON in a flag or a variable."""

    def __repr__(self) -> str:
        """From `__rich_repr__`, which a group with secrets overrides to leave them out."""
        shown: Any = self.__rich_repr__()
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in shown)})"

    @classmethod
    def load(cls, file: Mapping[str, Any] | None = None, **flags: Any) -> Self:
        return cls(**cls.given(file, **flags))

    @classmethod
    def given(cls, file: Mapping[str, Any] | None = None, **flags: Any) -> dict[str, Any]:
        """The values that a flag, a variable or the file names, checked and typed, without the defaults."""
        values = {name: value for name, value in (file or {}).items() if name in cls.__struct_fields__}
        variables = {name: value for name in cls.__struct_fields__ if (value := _variable(name))}
        flags = {name: value for name, value in flags.items() if value is not None}
        return cls.checked(values | variables | flags, from_variables=variables.keys() - flags.keys())

    @classmethod
    def checked(cls, values: Mapping[str, Any], from_variables: Collection[str] = ()) -> dict[str, Any]:
        try:
            tables = {name: _table(name, values[name]) for name in cls.tables if isinstance(values.get(name), str)}
            settings = msgspec.convert({**values, **tables}, cls, strict=False)
        except msgspec.DecodeError as error:
            named = [name for name in sorted(from_variables) if re.search(rf"`(\$\.)?{name}\b", str(error))]
            origin = f" (from {', '.join(map(variable_name, named))})" if named else ""
            raise TidingsError(f"bad setting: {error}{origin}; see --help for what it takes") from None
        return {name: getattr(settings, name) for name in values}


def variable_name(setting: str) -> str:
    return f"TIDINGS_{setting.upper()}"


def _variable(setting: str) -> str:
    value = os.environ.get(name := variable_name(setting), "")
    return "" if _SERVICE_LINK.fullmatch(f"{name}={value}") else value


def _table(setting: str, text: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except msgspec.DecodeError as error:
        raise msgspec.DecodeError(f"{error} - at `$.{setting}`") from None


def read_settings_file(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(path.read_text("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise TidingsError(f"{path} is not UTF-8 TOML ({error}); correct it") from None
    known = {name for group in Settings.__subclasses__() for name in group.__struct_fields__}
    values = {name.replace("-", "_"): value for name, value in values.items()}
    values |= {name: value.isoformat() for name, value in values.items() if isinstance(value, date)}
    if unknown := sorted(values.keys() - known):
        raise TidingsError(f"{path}: there is no setting {unknown[0]!r}; docs/settings.md lists them")
    return values
