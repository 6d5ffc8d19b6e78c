"""CSV and its relatives. `csv` splits the rows because, unlike DuckDB's reader, it knows the line that each is on."""

import csv
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from tidings.errors import TidingsError
from tidings.files.entries import BadFileError
from tidings.files.opening import MAX_LINE_LENGTH, text_lines
from tidings.files.settings import FileSettings
from tidings.files.tables import quoting
from tidings.files.tables.columns import ColumnChoices
from tidings.files.tables.table import SAMPLE_ROWS, Rows, Table

_LINES_ABOVE_HEADER = 30
_HEADER_CHARACTERS = 200_000
_DELIMITERS = ",;\t|"


def open_table(path: Path, settings: FileSettings) -> Table:
    csv.field_size_limit(MAX_LINE_LENGTH)
    above, delimiter, header = _find_header(path, settings)
    quotes = settings.quotes
    if quotes == "auto" and all(re.fullmatch("'.*'", name) for name in header):
        quotes = "single"

    def rows(_: Collection[int] = ()) -> Rows:
        lines = islice(text_lines(path, settings.encoding), above + 1, None)
        width, named = len(header), set(header)
        short_at, short = 0, list[str]()
        for number, row in _split(path, lines, above + 2, delimiter, quotes, width):
            if len(row) != width:
                if any(map(str.strip, row[width:])):
                    problem = f"{len(row)} cells under a header of {width}; put quotes around text with a separator"
                    if any(cell.endswith("\\") for cell in row):
                        problem += ", or add --quotes backslash"
                    raise BadFileError(path, number, problem)
                if number == short_at + 1 and _is_one_row(short, row, width):
                    problem = "this line and the next look like one row; put quotes around text with a line break"
                    raise BadFileError(path, short_at, f"{problem}, or end short rows with their separators")
                short_at, short = number, row
                row = [*row, *[""] * width][:width]
            if row[-1] not in named or set(again := [row[0].lstrip("\ufeff"), *row[1:]]) != named:
                yield number, row
            elif again != header:  # files joined end to end repeat their header
                raise BadFileError(path, number, "the header comes again in another order; split the file here")

    names = [name.strip().strip("'") or f"column {position}" for position, name in enumerate(header, 1)]
    return Table(path, names, [row for _, row in islice(rows(), SAMPLE_ROWS)], rows)


def _is_one_row(first: Sequence[str], second: Sequence[str], width: int) -> bool:
    """Some tools leave out a row's last empty cells, but such rows start alike: with an id or a date, or with none."""
    if not first or not second or len(first) + len(second) != width + 1:
        return False
    return bool(re.search(r"\d", first[0])) and bool(re.fullmatch(r"\D+", second[0]))


def _find_header(path: Path, settings: FileSettings) -> tuple[int, str, list[str]]:
    """The line that names the most fields, or else the fullest. Spreadsheets often have notes above the header."""
    choices = ColumnChoices(settings, path)
    candidates: list[tuple[int, int, int, str, list[str]]] = []
    fullest = 0
    for above, line in enumerate(islice(text_lines(path, settings.encoding), _LINES_ABOVE_HEADER)):
        line = line[:_HEADER_CHARACTERS]
        delimiter = max(_DELIMITERS, key=re.sub(r'"[^"]*"', "", line).count)
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
        filled = sum(1 for cell in cells if cell.strip())
        named = len(choices.match(cells) or ())
        if named == 1 and 1 < filled <= fullest:
            named = 0  # a row under another header, in which one cell happens to say "headline"
        if named > 2:
            return above, delimiter, cells
        if named or filled > fullest:
            candidates.append((named, 0 if named else filled, -above, delimiter, cells))
        fullest = max(fullest, filled)
    if not candidates:
        raise TidingsError(f"{path} has no header in its first {_LINES_ABOVE_HEADER} lines; put one at the top")
    _, _, below, delimiter, cells = max(candidates)
    return -below, delimiter, cells


def _split(
    path: Path, lines: Iterator[str], first: int, delimiter: str, quotes: str, width: int
) -> Iterator[tuple[int, list[str]]]:
    """Nothing is decided about quotes until one comes, however late that is."""
    if quotes == "auto":
        for line in lines:
            if '"' in line:
                break
            yield first, line.removesuffix("\n").split(delimiter)
            first += 1
        else:
            return
        sample = quoting.sample(chain([line], lines))
        style, lines = quoting.style_of(sample, delimiter), chain(sample, lines)
    else:
        style = quotes
    reader = quoting.reader(lines, delimiter, style)
    number = first
    try:
        for row in reader:
            following = first + reader.line_num
            if following - number > 1 and quotes == "auto" and _holds_whole_rows(row, delimiter, width):
                raise BadFileError(
                    path,
                    number,
                    f"a quote opens here and closes in line {following - 1}, which fuses whole rows into one cell; "
                    f"add --quotes none if quotes are ordinary text, or --quotes {style} if that cell is meant",
                )
            yield number, row
            number = following
    except csv.Error as error:
        raise BadFileError(
            path,
            number,
            f'{error}; close each quoted cell and write " inside it as "", or add --quotes none if quotes are '
            'ordinary text, or --quotes backslash if they are written as \\"',
        ) from None


def _holds_whole_rows(row: Sequence[str], delimiter: str, width: int) -> bool:
    """Whether each of a row's lines has the separators of a full row. In prose, a space follows them."""
    lines = [line for line in delimiter.join(row).split("\n") if line]
    counts = (line.count(delimiter) - (delimiter != "\t" and line.count(f"{delimiter} ")) for line in lines)
    return width > 1 and len(lines) > 1 and all(count == width - 1 for count in counts)
