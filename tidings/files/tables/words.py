"""The words in cells that `--kinds` and `--rows` give a meaning."""

from collections.abc import Sequence
from functools import lru_cache
from typing import get_args

from tidings.errors import TidingsError
from tidings.events import Kind
from tidings.files.options import extended, pairs, plain_name
from tidings.files.settings import FileSettings
from tidings.files.text import MISSING
from tidings.words import KINDS, SKIP, plain_word

_MAX_UNKNOWN = 50
_plain = lru_cache(maxsize=1000)(plain_word)


class KindParser:
    """Passes over unknown words and remembers them, so that one message can list them all."""

    def __init__(self, settings: FileSettings) -> None:
        self._settings = settings
        self._kinds = KINDS | {plain_word(word): kind.lower() for word, kind in pairs(settings, "kinds")}
        self._unknown: dict[str, None] = {}
        if wrong := sorted(set(self._kinds.values()) - {*get_args(Kind), SKIP}):
            raise TidingsError(
                f"--kinds takes WORD=KIND, and {wrong[0]!r} is none of {', '.join(get_args(Kind))}, skip"
            )

    def __call__(self, text: str) -> str:
        if (kind := self._kinds.get(_plain(text))) is None and len(self._unknown) < _MAX_UNKNOWN:
            self._unknown[text[:100]] = None
        return kind or SKIP

    def problem(self) -> str | None:
        if not self._unknown:
            return None
        words = ", ".join(map(repr, self._unknown))
        option = extended(self._settings, "kinds", [(word, SKIP) for word in self._unknown])
        return (
            f"{words} {'is' if len(self._unknown) == 1 else 'are'} none of {', '.join(get_args(Kind))}; "
            f"add {option}, with a kind in place of skip for each word that should count"
        )


class RowFilter:
    """What `--rows` asks of one table: in each column, one of the `=` values if there are any, and no `!=` value."""

    def __init__(self, settings: FileSettings, header: Sequence[str]) -> None:
        names = [plain_name(name) for name in header]
        self.pairs = [pair for pair in pairs(settings, "rows") if plain_name(pair[0]) in names]
        self.tests: dict[int, tuple[set[str], set[str]]] = {}
        for name, value in self.pairs:
            wanted, unwanted = self.tests.setdefault(names.index(plain_name(name)), (set(), set()))
            (unwanted if name.endswith("!") else wanted).add(_word(value))

    def keeps(self, row: Sequence[str]) -> bool:
        for position, (wanted, unwanted) in self.tests.items():
            if (word := _word(row[position].strip())) in unwanted or (wanted and word not in wanted):
                return False
        return True


def _word(text: str) -> str:
    """pandas writes 0 as 0.0 in a column that has gaps."""
    return "" if text in MISSING else _plain(text.removesuffix(".0"))
