"""A pretrained sentence encoder. A model names the network; it does not carry it."""

import functools
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Self

import msgspec
import numpy as np

from tidings.models.embeddings import Floats
from tidings.models.encoders.network_files import (
    ANY_WEIGHTS,
    ONNX_WEIGHTS,
    NetworkFiles,
    SentenceModelError,
    cannot_run,
    find_network,
    is_folder,
)
from tidings.models.encoders.text import Vocabulary, gist, prose
from tidings.models.encoders.transformer import Transformer

_CHARACTERS_PER_TOKEN = 16  # far above real text; it spares tokenising what would be cut
_CHUNK = 256


class SentenceEncoder(msgspec.Struct, frozen=True, tag="sentence"):
    """The mean of a transformer's token vectors over a text or, if that has over `max_tokens` tokens, its gist."""

    source: str
    """A name on the Hugging Face hub, or an absolute folder."""
    revision: str | None
    digest: str
    max_tokens: int
    weights: str | None = None
    """The file that training used. Release 0.1.0 did not record it, and took the first ONNX file."""
    stop_words: Vocabulary | None = None
    """What the gist leaves out. Without them, as in release 0.1.0, the text is read as it stands."""

    @classmethod
    def open(cls, source: str, max_tokens: int, stop_words: Collection[str] = ()) -> Self:
        if Path(source).expanduser().is_dir():
            source = str(Path(source).expanduser().resolve())
        network = _network(source, None, ANY_WEIGHTS)
        revision = None if is_folder(source) else network.files.folder.name
        skipped = Vocabulary("\n".join(sorted(stop_words)))
        return cls(source, revision, network.digest, max_tokens, network.files.weights, skipped)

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

    def _tokens(self, network: Transformer, texts: Sequence[str]) -> list[list[int]]:
        """Empty for a text with no known words."""
        read = [prose(text) for text in texts]
        if self.stop_words:
            plain = network.tokenize(self._openings(read), self.max_tokens + 1)
            for place, ids in enumerate(plain):
                if len(ids) > self.max_tokens:
                    read[place] = gist(texts[place], self.stop_words.numbers)
        openings = self._openings(read)
        return [
            ids if any(map(str.isalnum, opening)) and not network.special.issuperset(ids) else []
            for opening, ids in zip(openings, network.tokenize(openings, self.max_tokens), strict=True)
        ]

    def _openings(self, texts: Sequence[str]) -> list[str]:
        return [text[: self.max_tokens * _CHARACTERS_PER_TOKEN] for text in texts]

    def _network(self) -> Transformer:
        network = _network(self.source, self.revision, (self.weights,) if self.weights else ONNX_WEIGHTS)
        if self.digest != (network.digest if self.weights else network.digest_without_companions):
            raise SentenceModelError(
                f"the sentence model {self.source} is not the one this model was trained with; "
                "restore its files, or train again"
            )
        return network


@functools.lru_cache(maxsize=4)
def _network(source: str, revision: str | None, choices: tuple[str, ...]) -> Transformer:
    return _load(find_network(source, revision, choices))


@functools.lru_cache(maxsize=4)
def _load(files: NetworkFiles) -> Transformer:
    try:
        return Transformer(files)
    except Exception as error:  # the libraries have no base class for their errors
        raise cannot_run(files.folder, error) from None
