"""Finds files, and reads their lines through any compression."""

import bz2
import codecs
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pyzstd

from tidings.errors import TidingsError
from tidings.files.entries import BadFileError

MAX_LINE_LENGTH = 16 * 1024 * 1024
_BLOCK_BYTES = 64 * 1024
_REDDIT_WINDOW_LOG = 31

_DECOMPRESSORS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": partial(pyzstd.open, level_or_option={pyzstd.DParameter.windowLogMax: _REDDIT_WINDOW_LOG}),
}
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_DATA_SUFFIXES = ("", ".csv", ".tsv", ".parquet", *JSON_SUFFIXES)


def format_suffix(path: Path) -> str:
    """`.csv` for `clicks.CSV.gz`."""
    return (path.with_suffix("") if path.suffix.lower() in _DECOMPRESSORS else path).suffix.lower()


def find_files(paths: Sequence[Path]) -> list[Path]:
    """The named files and the data files under the named folders, each once."""
    found: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise TidingsError(f"{path} does not exist; check the path")
        if not (path.is_dir() or path.is_file()):
            raise TidingsError(f"{path} is a pipe or a device, which cannot be read twice; save it to a file first")
        files = [path] if path.is_file() else sorted(file for file in path.rglob("*") if _is_data(file, path))
        if not files:
            raise TidingsError(f"{path} holds no JSON Lines, CSV, TSV or Parquet file; name the files themselves")
        found |= {file.resolve(): file for file in files}
    return list(found.values())


def _is_data(file: Path, folder: Path) -> bool:
    hidden = any(part.startswith((".", "_", "~$")) for part in file.relative_to(folder).parts)
    notice = not file.suffix and file.name.isalpha() and file.name.isupper()  # README, LICENSE
    return file.is_file() and not hidden and not notice and format_suffix(file) in _DATA_SUFFIXES


@contextmanager
def _opened(path: Path, lines_read: Callable[[], int]) -> Iterator[io.BufferedIOBase]:
    with _DECOMPRESSORS.get(path.suffix.lower(), partial(Path.open, mode="rb"))(path) as file:
        try:
            yield file
        except (EOFError, OSError, zlib.error, lzma.LZMAError, pyzstd.ZstdError) as error:
            raise damaged(
                path, lines_read(), "cut short" if isinstance(error, EOFError) else f"damaged ({error})"
            ) from None


def damaged(path: Path, lines: int, how: str) -> TidingsError:
    return TidingsError(f"{path} is {how} after {lines:,} lines; download or copy it again")


def head(path: Path) -> bytes:
    """A file's first lines, from which to tell its format."""
    return next(filter(None, (b"\n".join(lines).lstrip(b"\0 \t\r\n") for lines in line_blocks(path))), b"")


def line_blocks(path: Path) -> Iterator[list[bytes]]:
    """A file's lines, some hundreds at a time. The last is empty if the file ends in a newline."""
    count = 0
    with _opened(path, lambda: count) as file:
        unfinished = bytearray()
        for number, block in enumerate(iter(partial(file.read1, _BLOCK_BYTES), b"")):
            *lines, rest = (block if number else block.removeprefix(codecs.BOM_UTF8)).split(b"\n")
            if lines:
                lines[0] = bytes(unfinished + lines[0])
                unfinished.clear()
                count += len(lines)
                yield lines
            unfinished += rest
            _check_length(path, count + 1, len(unfinished))
        yield [bytes(unfinished)]


def text_lines(path: Path, encoding: str) -> Iterable[str]:
    """A file's lines as text, each ending in a plain newline."""
    count = 0
    with _opened(path, lambda: count) as file:
        try:
            text = io.TextIOWrapper(file, encoding)  # type: ignore[type-var]
            for count, line in enumerate(iter(partial(text.readline, MAX_LINE_LENGTH + 1), ""), 1):
                _check_length(path, count, len(line))
                yield line
        except (UnicodeError, LookupError) as error:
            raise TidingsError(
                f"{path} is not text in the encoding {encoding} ({error}); "
                "save it as UTF-8 CSV, or give --encoding, such as cp1252 or utf-16"
            ) from None


def _check_length(path: Path, line: int, length: int) -> None:
    if length > MAX_LINE_LENGTH:
        raise BadFileError(path, line, f"longer than {MAX_LINE_LENGTH >> 20} MiB; put each record on a line of its own")
