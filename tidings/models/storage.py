"""Models on disk and on the wire: a JSON manifest and a NumPy archive, never pickle."""

import io
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec
import numpy as np
import xxhash

from tidings.errors import TidingsError
from tidings.models.formats import FORMAT, READABLE_FORMATS, upgraded

MANIFEST = "model.json"
_ARRAYS = "arrays.npz"
_OWN_FILE = re.compile(r"arrays-[0-9a-f]{16}\.npz(\.partial)?|model\.json\.partial")

T = TypeVar("T")


class _Version(msgspec.Struct):
    tidings_model_format: int


class _ModelFile(_Version):
    checksum: str
    model: dict[str, Any]


class Packed(NamedTuple):
    manifest: bytes
    arrays: bytes


def checksum(model: object) -> str:
    return _checksum(*_split(model))


def pack(model: object) -> Packed:
    fields, arrays = _split(model)
    manifest = msgspec.json.encode(_ModelFile(FORMAT, _checksum(fields, arrays), fields))
    return Packed(msgspec.json.format(manifest) + b"\n", _zip({f"{name}.npy": _npy(a) for name, a in arrays.items()}))


def to_bytes(model: object) -> bytes:
    packed = pack(model)
    return _zip({MANIFEST: packed.manifest, _ARRAYS: packed.arrays})


def from_bytes(data: bytes, model_type: type[T]) -> T:
    source = "the published model"
    with _reporting_damage(source), zipfile.ZipFile(io.BytesIO(data)) as archive:
        return _unpack(_manifest(archive.read(MANIFEST), source), archive.read(_ARRAYS), model_type)


def load(folder: Path, model_type: type[T]) -> T:
    if folder.is_file():
        raise TidingsError(f"{folder} is a file, and a model is a folder; name the one that `tidings train` made")
    if not (folder / MANIFEST).is_file():
        raise TidingsError(f"there is no model in {folder}; make one with `tidings train FILE... --out {folder}`")
    source = f"the model in {folder}"
    with _reporting_damage(source):
        manifest = _manifest((folder / MANIFEST).read_bytes(), source)
        return _unpack(manifest, (folder / f"arrays-{manifest.checksum}.npz").read_bytes(), model_type)


def save(model: object, folder: Path) -> None:
    """The arrays are named by checksum and the manifest is replaced last, so a crash leaves the old model whole."""
    check_destination(folder)
    folder.mkdir(parents=True, exist_ok=True)
    packed, arrays = pack(model), folder / f"arrays-{checksum(model)}.npz"
    _replace(arrays, packed.arrays)
    _replace(folder / MANIFEST, packed.manifest)
    for path in folder.iterdir():
        if _OWN_FILE.fullmatch(path.name) and path != arrays:
            path.unlink()


def check_destination(folder: Path) -> None:
    """Refuse anything but a new or empty folder, or a model in a known format (even a damaged one)."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise TidingsError(f"{nearest} is not a folder that can be written to; save the model somewhere else")
    names = [path.name for path in folder.glob("[!.]*") if path.name != "lost+found"]
    try:
        _check_format((folder / MANIFEST).read_bytes(), f"the model in {folder}")
    except (FileNotFoundError, msgspec.DecodeError):
        if names and not any(map(_OWN_FILE.fullmatch, names)):
            raise TidingsError(f"{folder} holds files and is not a model; give a new or empty folder") from None


def _split(model: object) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The model's fields as JSON values, in which each array is replaced by its name."""
    arrays: dict[str, np.ndarray] = {}

    def set_aside(value: object) -> object:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray):
            raise NotImplementedError(f"a model cannot hold a {type(value).__name__}")
        name = f"array{len(arrays)}"
        arrays[name] = value
        return name

    return msgspec.json.decode(msgspec.json.encode(model, enc_hook=set_aside)), arrays


def _unpack(manifest: _ModelFile, archive: bytes, model_type: type[T]) -> T:
    with zipfile.ZipFile(io.BytesIO(archive)) as files:
        arrays = {
            name.removesuffix(".npy"): np.lib.format.read_array(io.BytesIO(files.read(name)), allow_pickle=False)
            for name in files.namelist()
        }
    if _checksum(manifest.model, arrays) != manifest.checksum:
        raise ValueError("its contents do not match its checksum")
    fields = upgraded(manifest.model, manifest.tidings_model_format)
    return msgspec.convert(fields, model_type, dec_hook=lambda _, name: arrays[name])


def _checksum(fields: dict[str, Any], arrays: dict[str, np.ndarray]) -> str:
    digest = xxhash.xxh3_64(msgspec.json.encode(fields, order="sorted"))
    for array in arrays.values():
        digest.update(f"{array.dtype.str}{array.shape}".encode() + array.tobytes())
    return digest.hexdigest()


def _manifest(text: bytes, source: str) -> _ModelFile:
    _check_format(text, source)
    return msgspec.json.decode(text, type=_ModelFile)


def _check_format(text: bytes, source: str) -> None:
    found = msgspec.json.decode(text, type=_Version).tidings_model_format
    if found not in READABLE_FORMATS:
        raise TidingsError(
            f"{source} has format {found} and this release reads formats up to {FORMAT}; "
            "use the release that wrote it, or train a model into a new folder"
        )


@contextmanager
def _reporting_damage(source: str) -> Iterator[None]:
    try:
        yield
    except (
        ValueError,
        LookupError,
        EOFError,
        RuntimeError,
        FileNotFoundError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise TidingsError(f"{source} is damaged ({error}); restore it from a copy, or train it again") from None


def _npy(array: np.ndarray) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()


def _zip(files: dict[str, bytes]) -> bytes:
    """Members carry no date, so that the same model is always the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1)
    return buffer.getvalue()


def _replace(path: Path, content: bytes) -> None:
    partial = path.with_name(f"{path.name}.partial")
    with partial.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
