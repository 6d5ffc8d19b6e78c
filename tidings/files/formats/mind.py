"""The two files of the Microsoft News Dataset (Wu et al., ACL 2020): tab-separated, with no header and no quoting."""

import re
import zlib
from collections.abc import Iterator
from pathlib import Path

from tidings.errors import BadEventError
from tidings.events import MAX_ID_LENGTH, Article, Interaction
from tidings.files.entries import ARTICLES, TRAFFIC, UNDATED, BadFileError, Entry, ReadContext
from tidings.files.opening import text_lines
from tidings.files.tables.cells import checked
from tidings.files.times import TimeParser

NEWS = re.compile(rb"\AN\d+(\t[^\t\r\n]*){5}\t\"?\[")
BEHAVIOURS = re.compile(rb"\A\d+\tU\d+\t[^\t\r\n]+\t[N\d ]*\tN\d+")
_HISTORY_SECONDS = 14 * 86_400
_SHOWN = re.compile(rf"([^\s-]{{1,{MAX_ID_LENGTH}}})(?:-([01]))?")  # the test set has no labels


def read_news(path: Path, context: ReadContext) -> Iterator[Entry]:
    context.describe(path, "MIND articles, with the subcategory as tags and the abstract as body; unused: entities")
    for number, (article_id, section, subsection, title, abstract, url, _, _) in _rows(path, context, 8):
        fields = {"article_id": article_id, "title": title, "body": abstract, "section": section, "url": url}
        given = {name: text for name, text in fields.items() if text}
        try:
            article = checked(given | {"tags": [subsection] if subsection else None}, Article)
        except BadEventError as error:
            raise BadFileError(path, number, error) from None
        if article.title is None:
            context.skipped["rows without a title"] += 1
            continue
        context.shown_only.add(article_id)
        yield UNDATED, ARTICLES, article


def read_behaviours(path: Path, context: ReadContext) -> Iterator[Entry]:
    context.describe(path, "MIND histories as clicks, and impressions with their clicks; unused: none")
    start = min(time for _, time, _ in _impressions(path, context))
    for number, time, (request_id, user_id, _, history, shown) in _impressions(path, context):
        if not all(0 < len(name) <= MAX_ID_LENGTH for name in (request_id, user_id, *history.split())):
            raise BadFileError(path, number, f"an id is missing, or longer than {MAX_ID_LENGTH} characters")
        if user_id not in context.readers_with_history:  # every row repeats it
            context.readers_with_history.add(user_id)
            yield from _history(user_id, history.split(), start)
        for item in shown.split():
            if not (match := _SHOWN.fullmatch(item)):
                raise BadFileError(path, number, f"expected an article as N123-0 or N123-1, got {item!r:.60}")
            article_id, label = match.groups()
            yield time, TRAFFIC, Interaction(user_id, article_id, "impression", time, request_id)
            if label == "1":
                yield time + 1, TRAFFIC, Interaction(user_id, article_id, "click", time + 1, request_id)


def _history(user_id: str, article_ids: list[str], end: float) -> Iterator[Entry]:
    """Earlier clicks have an order but no times. Spread them out, with a phase so that readers do not click as one."""
    phase = zlib.crc32(user_id.encode()) / 2**32
    for position, article_id in enumerate(article_ids):
        time = end - _HISTORY_SECONDS + int(_HISTORY_SECONDS * (position + phase) / len(article_ids))
        yield time, TRAFFIC, Interaction(user_id, article_id, "click", time)


def _impressions(path: Path, context: ReadContext) -> Iterator[tuple[int, float, list[str]]]:
    parse = TimeParser(context.settings, lambda: "month-first")
    for number, cells in _rows(path, context, 5):
        try:
            yield number, parse(cells[2]), cells
        except BadEventError as error:
            raise BadFileError(path, number, error) from None


def _rows(path: Path, context: ReadContext, width: int) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(text_lines(path, context.settings.encoding), 1):
        cells = [cell.strip() for cell in line.split("\t")]
        if any(cells):
            if len(cells) < width or any(cells[width:]):
                raise BadFileError(path, number, f"MIND has {width} tab-separated columns here, not {len(cells)}")
            yield number, cells[:width]
