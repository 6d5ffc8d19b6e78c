"""Finding a pretrained network's files, in a folder or on the Hugging Face hub."""

import errno
import textwrap
from collections.abc import Callable, Sequence
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import NamedTuple

from tidings.errors import TidingsError

SAFETENSORS = "model.safetensors"
ONNX_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model_quint8_avx2.onnx", "onnx/model.onnx", "model.onnx")
ANY_WEIGHTS = (*ONNX_WEIGHTS, SAFETENSORS)
WITHOUT = "or train with `--encoder ngrams`, which needs no download"
_TOKENIZER = "tokenizer.json"
_CANNOT_WRITE = (errno.EACCES, errno.EROFS, errno.ENOSPC, errno.ENOTDIR)
_NEEDED = f"{_TOKENIZER} and ONNX or safetensors weights"


class SentenceModelError(TidingsError):
    """The pretrained network cannot be fetched or run."""


class NetworkFiles(NamedTuple):
    folder: Path
    weights: str
    companions: tuple[str, ...]
    """What the weights cannot be run without: a graph's external data, or the configuration of safetensors."""

    @property
    def tokenizer(self) -> Path:
        return self.folder / _TOKENIZER


def is_folder(source: str) -> bool:
    return Path(source).is_absolute() or source.startswith((".", "~"))


def find_network(source: str, revision: str | None, choices: Sequence[str]) -> NetworkFiles:
    """With the first of these weights that exists. The folder of a model from the hub is named after its revision."""
    if is_folder(source):
        files = _gather(partial(_in_folder, Path(source)), choices)
        if files is None:
            raise SentenceModelError(f"{source} has no sentence model ({_NEEDED}); put one there, {WITHOUT}")
        return files
    try:
        # A complete copy needs no connection.
        files = _gather(partial(_cached, source, revision), choices)
        files = files or _gather(partial(_fetch, source, revision), choices)
    except SentenceModelError:
        raise
    except Exception as error:  # the hub's client raises its own, httpx's and the system's
        is_local = isinstance(error, OSError) and error.errno in _CANNOT_WRITE
        remedy = "set HF_HOME to a folder that can be written to" if is_local else "check the name and the connection"
        raise SentenceModelError(
            f"cannot download the sentence model {source} ({_first_line(error.__cause__ or error)}); "
            f"{remedy}, {WITHOUT}"
        ) from None
    if files is None:
        raise SentenceModelError(f"the hub has no model {source} with {_NEEDED}; name one that has them, {WITHOUT}")
    return files


def cannot_run(folder: Path, error: Exception) -> SentenceModelError:
    return SentenceModelError(
        f"cannot run the sentence model in {folder} ({_first_line(error)}); fetch it again, {WITHOUT}"
    )


def _gather(get: Callable[[str], Path | None], choices: Sequence[str]) -> NetworkFiles | None:
    if not (tokenizer := get(_TOKENIZER)) or not (weights := next(filter(get, choices), None)):
        return None
    companions = ("config.json",) if weights == SAFETENSORS else _external_data(tokenizer.parent, weights)
    return NetworkFiles(tokenizer.parent, weights, companions) if all(map(get, companions)) else None


def _external_data(folder: Path, weights: str) -> tuple[str, ...]:
    """A large graph keeps its numbers in files beside it, such as `model.onnx_data`."""
    import onnx

    try:
        tensors = onnx.load(folder / weights, load_external_data=False).graph.initializer
    except Exception as error:  # protobuf's, or the system's
        raise cannot_run(folder, error) from None
    names = {entry.value for tensor in tensors for entry in tensor.external_data if entry.key == "location"}
    return tuple((Path(weights).parent / name).as_posix() for name in sorted(names))


def _in_folder(folder: Path, file: str) -> Path | None:
    return folder / file if (folder / file).is_file() else None


def _cached(name: str, revision: str | None, file: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(name, file, revision=revision)
    return Path(found) if isinstance(found, str) else None


def _fetch(name: str, revision: str | None, file: str) -> Path | None:
    """None if there is no such file. A mirror says so by a bare 404, which the client takes for a lost connection."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError

    try:
        return Path(hf_hub_download(name, file, revision=revision))
    except EntryNotFoundError as error:
        answer = error if isinstance(error, HfHubHTTPError) else error.__cause__
        if isinstance(answer, HfHubHTTPError) and answer.response.status_code == HTTPStatus.NOT_FOUND:
            return None
        raise


def _first_line(error: BaseException) -> str:
    return textwrap.shorten(str(error).strip().partition("\n")[0], 160, placeholder="…") or type(error).__name__
