"""Turns a BERT's safetensors weights into an int8 ONNX graph, for sentence models that come without one."""

from pathlib import Path
from typing import Literal

import msgspec
import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper
from safetensors import safe_open

from tidings.models.embeddings import Floats

_FUSED = "com.microsoft"  # ONNX Runtime's own operators
_STANDARD_OPERATORS = ("Add", "LayerNormalization")
_LARGEST_WEIGHT = 63  # seven bits: with eight, sums of products overflow on processors without VNNI


class _Config(msgspec.Struct):
    model_type: Literal["bert"]
    hidden_act: Literal["gelu"]
    hidden_size: int
    num_attention_heads: int
    num_hidden_layers: int
    layer_norm_eps: float
    position_embedding_type: Literal["absolute"] = "absolute"


class Bert:
    """BERT (Devlin et al., 2019). The table of token vectors is most of a multilingual model, so it stays on disk."""

    def __init__(self, weights_file: Path, config_file: Path) -> None:
        self._config = msgspec.json.decode(config_file.read_bytes(), type=_Config)
        self._file = safe_open(weights_file, "numpy")
        self._table = self._file.get_slice("embeddings.word_embeddings.weight")
        self._positions = (
            self._tensor("embeddings.position_embeddings.weight")
            + self._tensor("embeddings.token_type_embeddings.weight")[0]
        )

    def inputs(self, tokens: list[int]) -> dict[str, np.ndarray]:
        """What the graph takes for one text."""
        rows = np.concatenate([self._table[token : token + 1] for token in tokens], dtype=np.float32)
        return {"tokens": rows[None], "positions": self._positions[None, : len(tokens)]}

    def graph(self) -> bytes:
        graph = _Graph()
        hidden = self._add_and_norm(graph, "tokens", "positions", "embeddings")
        for layer in range(self._config.num_hidden_layers):
            hidden = self._layer(graph, hidden, f"encoder.layer.{layer}")
        return graph.serialised(["tokens", "positions"], hidden, self._config.hidden_size)

    def _layer(self, graph: "_Graph", hidden: str, name: str) -> str:
        parts = [self._dense(graph, hidden, f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        attended = graph.add("MultiHeadAttention", *parts, num_heads=self._config.num_attention_heads)
        attended = self._dense(graph, attended, f"{name}.attention.output.dense")
        hidden = self._add_and_norm(graph, attended, hidden, f"{name}.attention.output")
        wide = graph.add("Gelu", self._dense(graph, hidden, f"{name}.intermediate.dense"))
        return self._add_and_norm(graph, self._dense(graph, wide, f"{name}.output.dense"), hidden, f"{name}.output")

    def _dense(self, graph: "_Graph", rows: str, name: str) -> str:
        weights = self._tensor(f"{name}.weight").T
        scales = np.maximum(np.abs(weights).max(axis=0), np.float32(1e-12)) / _LARGEST_WEIGHT
        rounded = np.rint(weights / scales).astype(np.int8)
        return graph.add("DynamicQuantizeMatMul", rows, rounded, scales, "", self._tensor(f"{name}.bias"))

    def _add_and_norm(self, graph: "_Graph", rows: str, skipped: str, name: str) -> str:
        gain, bias = self._tensor(f"{name}.LayerNorm.weight"), self._tensor(f"{name}.LayerNorm.bias")
        total = graph.add("Add", rows, skipped)  # the fused SkipLayerNormalization is several times slower
        return graph.add("LayerNormalization", total, gain, bias, epsilon=self._config.layer_norm_eps)

    def _tensor(self, name: str) -> Floats:
        return np.asarray(self._file.get_tensor(name), np.float32)


class _Graph:
    def __init__(self) -> None:
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: str | np.ndarray, **attributes: float) -> str:
        """Inputs are constants, or the names of earlier results. Returns the name of this result."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        result = f"result{len(self._nodes)}"
        domain = "" if operator in _STANDARD_OPERATORS else _FUSED
        self._nodes.append(helper.make_node(operator, names, [result], None, None, domain, None, **attributes))
        return result

    def serialised(self, inputs: list[str], output: str, width: int) -> bytes:
        *taken, given = (
            helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, "length", width]) for name in [*inputs, output]
        )
        graph = helper.make_graph(self._nodes, "bert", taken, [given], self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        return bytes(helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString())

    def _constant(self, array: np.ndarray) -> str:
        self._constants.append(numpy_helper.from_array(array, f"constant{len(self._constants)}"))
        return self._constants[-1].name
