"""A pretrained sentence encoder under ONNX Runtime. A model names the network; it does not carry it."""

import functools
import os
import textwrap
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from pathlib import Path
from typing import Self

import msgspec
import numpy as np
import xxhash

from tidings.errors import TidingsError
from tidings.models.embeddings import Floats
from tidings.models.encoders.cache import VectorCache, default_path
from tidings.models.encoders.text import prose

_NETWORK_FILES = ("onnx/model_quantized.onnx", "onnx/model_quint8_avx2.onnx", "onnx/model.onnx", "model.onnx")
_TOKENIZER_FILE = "tokenizer.json"
_CHARACTERS_PER_TOKEN = 16  # far above real text; it spares tokenising what would be cut
_CHUNK = 256
_MAX_THREADS = 16
_WITHOUT = "or train with `--encoder ngrams`, which needs no download"


class SentenceModelError(TidingsError):
    """The pretrained network cannot be fetched or run."""


class SentenceEncoder(msgspec.Struct, frozen=True, tag="sentence"):
    """The mean of a transformer's token vectors over the first `max_tokens` tokens."""

    source: str
    """A name on the Hugging Face hub, or an absolute folder."""
    revision: str | None
    digest: str
    max_tokens: int

    @classmethod
    def open(cls, source: str, max_tokens: int) -> Self:
        if Path(source).expanduser().is_dir():
            source = str(Path(source).expanduser().resolve())
        network = _network(source, None)
        return cls(source, network.revision, network.digest, max_tokens)

    def encode(self, texts: Sequence[str]) -> Floats:
        network = self._network()
        rows = np.zeros((len(texts), network.width), np.float32)
        for start in range(0, len(texts), _CHUNK):
            chunk = texts[start : start + _CHUNK]
            rows[start : start + _CHUNK] = network.vectors(self._tokens(network, chunk))
        return rows

    def familiar_share(self, words: Sequence[str]) -> float:
        """The share of these words that the tokeniser knows whole: low in a foreign language."""
        network = self._network()
        pieces = [network.tokenizer.encode(word, add_special_tokens=False, padding=None).ids for word in words]
        return sum(len(ids) == 1 and network.special.isdisjoint(ids) for ids in pieces) / max(len(words), 1)

    def _tokens(self, network: "_Transformer", texts: Sequence[str]) -> list[list[int]]:
        """Empty for a text with no known words."""
        openings = [prose(text)[: self.max_tokens * _CHARACTERS_PER_TOKEN] for text in texts]
        return [
            ids if any(map(str.isalnum, opening)) and not network.special.issuperset(ids) else []
            for opening, ids in zip(openings, network.tokenize(openings, self.max_tokens), strict=True)
        ]

    def _network(self) -> "_Transformer":
        network = _network(self.source, self.revision)
        if network.digest != self.digest:
            raise SentenceModelError(
                f"the sentence model {self.source} is not the one this model was trained with; "
                "restore its files, or train again"
            )
        return network


class _Transformer:
    def __init__(self, network_file: Path, tokenizer_file: Path, revision: str | None) -> None:
        import onnxruntime
        import tokenizers

        self.revision = revision
        self.digest = xxhash.xxh3_64_hexdigest(network_file.read_bytes() + tokenizer_file.read_bytes())
        self.tokenizer = tokenizers.Tokenizer.from_file(str(tokenizer_file)).compile()
        self.special = {number for number, token in self.tokenizer.added_tokens.items() if token.special}
        self._truncation = tokenizers.Truncation
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # texts run side by side instead, which scales better
        self._session = onnxruntime.InferenceSession(network_file, options, providers=["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs()]
        self.width = len(self._run(self.tokenize(["news"], 8)[0])) // np.dtype(np.float16).itemsize
        self._cache = VectorCache(default_path())

    def tokenize(self, texts: list[str], limit: int) -> list[list[int]]:
        encodings = self.tokenizer.encode_batch(texts, padding=None, truncation=self._truncation(limit))
        return [list(encoding.ids) for encoding in encodings]

    def vectors(self, texts: Sequence[list[int]]) -> Floats:
        keys = [xxhash.xxh3_128_digest(self.digest.encode() + np.array(ids, np.int32).tobytes()) for ids in texts]
        found = self._cache.get(keys)
        if missing := {key: ids for key, ids in zip(keys, texts, strict=True) if ids and key not in found}:
            with ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS)) as threads:
                run_each = threads.map if len(missing) > 1 else map
                computed = dict(zip(missing, run_each(self._run, missing.values()), strict=True))
            self._cache.put(computed)
            found |= computed
        zero = np.zeros(self.width, np.float16).tobytes()
        joined = b"".join(found.get(key, zero) for key in keys)
        return np.frombuffer(joined, np.float16).reshape(-1, self.width).astype(np.float32)

    def _run(self, tokens: list[int]) -> bytes:
        """One text at a time: an int8 network picks its scales per batch, so neighbours would change the result."""
        ids = np.array([tokens], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(None, {name: inputs[name] for name in self._inputs})[0]
        mean = output.reshape(-1, output.shape[-1]).mean(axis=0)
        return bytes((mean / np.sqrt(np.square(mean).sum())).astype(np.float16).tobytes())


@functools.lru_cache(maxsize=4)
def _network(source: str, revision: str | None) -> _Transformer:
    if Path(source).is_absolute() or source.startswith((".", "~")):
        return _load(Path(source), None)
    snapshot = _download(source, revision)
    if snapshot is None:
        raise SentenceModelError(
            f"the hub has no model {source} with {_TOKENIZER_FILE} and ONNX weights; name one that has them, {_WITHOUT}"
        )
    return _load(snapshot, snapshot.name)


@functools.lru_cache(maxsize=4)
def _load(folder: Path, revision: str | None) -> _Transformer:
    network_file = _network_file(folder)
    if network_file is None:
        raise SentenceModelError(
            f"{folder} has no sentence model ({_TOKENIZER_FILE} and onnx/model.onnx); put one there, {_WITHOUT}"
        )
    try:
        return _Transformer(network_file, folder / _TOKENIZER_FILE, revision)
    except Exception as error:  # neither library has a base class for its errors
        raise SentenceModelError(
            f"cannot run the sentence model in {folder} ({_first_line(error)}); fetch it again, {_WITHOUT}"
        ) from None


def _network_file(folder: Path) -> Path | None:
    if not (folder / _TOKENIZER_FILE).is_file():
        return None
    return next((folder / name for name in _NETWORK_FILES if (folder / name).is_file()), None)


def _download(name: str, revision: str | None) -> Path | None:
    """The hub's snapshot folder, which is named after the revision. A complete one needs no connection."""
    from huggingface_hub import try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(name, _TOKENIZER_FILE, revision=revision)
        if isinstance(cached, str) and _network_file(Path(cached).parent):
            return Path(cached).parent
        tokenizer = _fetch(name, _TOKENIZER_FILE, revision)
        return tokenizer.parent if tokenizer and any(_fetch(name, file, revision) for file in _NETWORK_FILES) else None
    except Exception as error:  # the hub's client raises its own, httpx's and the system's
        raise SentenceModelError(
            f"cannot download the sentence model {name} ({_first_line(error.__cause__ or error)}); "
            f"check the name and the connection, {_WITHOUT}"
        ) from None


def _fetch(name: str, file: str, revision: str | None) -> Path | None:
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
