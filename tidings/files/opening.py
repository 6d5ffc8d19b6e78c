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
from typing import Any, NamedTuple

import pyzstd

from tidings.errors import TidingsError
from tidings.files.entries import BadFileError

MAX_LINE_LENGTH = 16 * 1024 * 1024
MAX_DOCUMENT_BYTES = 256 * 1024 * 1024
_MAX_HEAD_BYTES = 1024 * 1024
_BLOCK_BYTES = 64 * 1024
_REDDIT_WINDOW_LOG = 31

_DECOMPRESSORS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": partial(pyzstd.open, level_or_option={pyzstd.DParameter.windowLogMax: _REDDIT_WINDOW_LOG}),
}
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_PARQUET_SUFFIXES = (".parquet", ".parq", ".pq")
_PARQUET_WITH_CODEC = [[".parquet", codec] for codec in (".gzip", ".snappy", ".zstd", ".brotli", ".lz4")]
_DATA_SUFFIXES = ("", ".csv", ".tsv", *_PARQUET_SUFFIXES, *JSON_SUFFIXES)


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
    named = format_suffix(file) in _DATA_SUFFIXES or file.suffixes[-2:] in _PARQUET_WITH_CODEC
    return file.is_file() and not hidden and not notice and named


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


def is_parquet(path: Path) -> bool:
    """By its first and last bytes, since tools name Parquet files in many ways. A cut file has only its name."""
    with path.open("rb") as file:
        marked = file.read(4) == b"PAR1" and file.seek(-4, io.SEEK_END) > 0 and file.read() == b"PAR1"
    return marked or format_suffix(path) in _PARQUET_SUFFIXES


def head(path: Path) -> bytes:
    """The start of a file, from which to tell its format: a block, or more if it takes that to pass the first line."""
    start = b""
    with _opened(path, lambda: start.count(b"\n")) as file:
        while len(start) < _MAX_HEAD_BYTES and b"\n" not in start.rstrip() and (block := file.read1(_BLOCK_BYTES)):
            start = (start + block).removeprefix(codecs.BOM_UTF8).lstrip(b"\0 \t\r\n")
    return start


def whole_text(path: Path, encoding: str) -> str:
    """For a JSON document, which cannot be read a line at a time."""
    too_large = path.stat().st_size > MAX_DOCUMENT_BYTES
    with _opened(path, lambda: 0) as file:
        if too_large or len(data := file.read(MAX_DOCUMENT_BYTES + 1)) > MAX_DOCUMENT_BYTES:
            raise TidingsError(
                f"{path} is a JSON document of over {MAX_DOCUMENT_BYTES >> 20} MiB; "
                "put each record on a line of its own, as jq -c '.[]' does"
            )
    with _decoding(path, encoding):
        return data.decode(encoding)


class JsonRecords(NamedTuple):
    """A file's records, each as a line of JSON, whether or not the file has them that way."""

    path: Path
    lines: Callable[[], Iterable[bytes]]
    unit: str = "line"

    def error(self, number: int, problem: object) -> BadFileError:
        return BadFileError(self.path, number, problem, self.unit)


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
            if len(unfinished) > MAX_LINE_LENGTH:
                raise _too_long(path, count + 1)
        yield [bytes(unfinished)]


def text_lines(path: Path, encoding: str) -> Iterable[str]:
    """A file's lines as text, each ending in a plain newline."""
    count = 0
    with _opened(path, lambda: count) as file, _decoding(path, encoding):
        text = io.TextIOWrapper(file, encoding)  # type: ignore[type-var]
        for count, line in enumerate(iter(partial(text.readline, MAX_LINE_LENGTH + 1), ""), 1):
            if len(line) > MAX_LINE_LENGTH:
                raise _too_long(path, count)
            yield line


@contextmanager
def _decoding(path: Path, encoding: str) -> Iterator[None]:
    try:
        yield
    except (UnicodeError, LookupError) as error:
        raise TidingsError(
            f"{path} is not text in the encoding {encoding} ({error}); "
            "save it as UTF-8, or give --encoding, such as cp1252 or utf-16"
        ) from None


def _too_long(path: Path, line: int) -> BadFileError:
    return BadFileError(path, line, f"longer than {MAX_LINE_LENGTH >> 20} MiB; put each record on a line of its own")
