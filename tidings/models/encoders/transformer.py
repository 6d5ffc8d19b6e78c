"""A pretrained network under ONNX Runtime: from text to tokens, and from tokens to a vector."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import xxhash

from tidings.models.embeddings import Floats
from tidings.models.encoders.cache import VectorCache, default_path
from tidings.models.encoders.network_files import SAFETENSORS, NetworkFiles

_MAX_THREADS = 16
_READ_BYTES = 1 << 20


class Transformer:
    def __init__(self, files: NetworkFiles) -> None:
        import onnxruntime
        import tokenizers

        self.files = files
        self.tokenizer = tokenizers.Tokenizer.from_file(str(files.tokenizer)).compile()
        self.special = {number for number, token in self.tokenizer.added_tokens.items() if token.special}
        self._truncation = tokenizers.Truncation
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # texts run side by side instead, which scales better
        start = partial(onnxruntime.InferenceSession, sess_options=options, providers=["CPUExecutionProvider"])
        if files.weights == SAFETENSORS:
            from tidings.models.encoders.bert import Bert

            bert = Bert(files.folder / SAFETENSORS, files.folder / files.companions[0])
            self._session, self._inputs = start(bert.graph()), bert.inputs
        else:
            self._session, self._inputs = start(files.folder / files.weights), _usual_inputs
        self._input_names = [given.name for given in self._session.get_inputs()]
        self.digest_without_companions, self.digest = _digests(files)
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
        inputs = self._inputs(tokens)
        output = self._session.run(None, {name: inputs[name] for name in self._input_names})[0]
        mean = output.reshape(-1, output.shape[-1]).mean(axis=0)
        return bytes((mean / np.sqrt(np.square(mean).sum())).astype(np.float16).tobytes())


def _usual_inputs(tokens: list[int]) -> dict[str, np.ndarray]:
    ids = np.array([tokens], np.int64)
    return {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}


def _digests(files: NetworkFiles) -> tuple[str, str]:
    """Of the weights and the tokeniser, and of those with their companions."""
    digest, so_far = xxhash.xxh3_64(), []
    for path in files.folder / files.weights, files.tokenizer, *(files.folder / name for name in files.companions):
        with path.open("rb") as file:
            while part := file.read(_READ_BYTES):
                digest.update(part)
        so_far.append(digest.hexdigest())
    return so_far[1], so_far[-1]
