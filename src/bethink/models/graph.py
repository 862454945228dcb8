"""Builds the ONNX graph of a BERT encoder from its weights, out of ONNX Runtime's fused operators."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

_FUSED = "com.microsoft"
# Without VNNI, x86 adds two 8-bit products in 16 bits. Larger weights overflow there, and cost more than they gain.
_INT8_LIMIT = 64


class BertGraph:
    """With `quantized`, matrices are int8 and input is never padded. Without, it is float32 and takes a mask."""

    def __init__(self, weights: Mapping[str, NDArray[Any]], config: Mapping[str, Any], *, quantized: bool = True):
        self._weights = {name.removeprefix("bert."): value for name, value in weights.items()}
        self._config = config
        self._quantized = quantized
        self._epsilon = float(config.get("layer_norm_eps", 1e-12))
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def save(self, path: Path, *, classifier: bool = False) -> None:
        """The output is each token's state, or with `classifier` the sequence's logits."""
        output = self._embeddings()
        for layer in range(self._config["num_hidden_layers"]):
            output = self._layer(output, f"encoder.layer.{layer}")
        if classifier:
            output = self._classifier(output)
        names = ["input_ids", "token_type_ids"] + ([] if self._quantized else ["attention_mask"])
        inputs = [helper.make_tensor_value_info(name, TensorProto.INT32, ["batch", "tokens"]) for name in names]
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
        model = helper.make_model(
            helper.make_graph(self._nodes, "bert", inputs, outputs, self._constants),
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)],
            ir_version=9,
        )
        # Weights in a file of their own are mapped, not parsed, when the model is loaded.
        weights = path.with_suffix(".weights")
        onnx.save_model(model, path, save_as_external_data=True, location=weights.name)
        weights.chmod(path.stat().st_mode)  # onnx makes it private, which would rule out a shared cache.

    def _constant(self, value: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.require(value, requirements="C"), name))
        return name

    def _weight(self, name: str, dtype: type = np.float32) -> str:
        return self._constant(self._weights[name].astype(dtype))

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"value{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def _embeddings(self) -> str:
        one = self._constant(np.array(1, np.int64))
        length = self._node("Gather", self._node("Shape", "input_ids"), one)
        positions = self._node("Range", self._constant(np.array(0, np.int64)), length, one)
        words = self._node("Gather", self._weight("embeddings.word_embeddings.weight", np.float16), "input_ids")
        places = self._node("Gather", self._weight("embeddings.position_embeddings.weight"), positions)
        types = self._node("Gather", self._weight("embeddings.token_type_embeddings.weight"), "token_type_ids")
        words = self._node("Cast", words, to=TensorProto.FLOAT)
        return self._add_and_normalize(words, self._node("Add", types, places), "embeddings")

    def _layer(self, states: str, name: str) -> str:
        query, key, value = (self._dense(states, f"{name}.attention.self.{part}") for part in ("query", "key", "value"))
        mask = () if self._quantized else ("", "attention_mask")
        heads = self._config["num_attention_heads"]
        attended = self._node("MultiHeadAttention", query, key, value, *mask, domain=_FUSED, num_heads=heads)
        attended = self._dense(attended, f"{name}.attention.output.dense")
        states = self._add_and_normalize(attended, states, f"{name}.attention.output")
        wide = self._node("Gelu", self._dense(states, f"{name}.intermediate.dense"), domain=_FUSED)
        return self._add_and_normalize(self._dense(wide, f"{name}.output.dense"), states, f"{name}.output")

    def _classifier(self, states: str) -> str:
        first = self._node("Gather", states, self._constant(np.array(0, np.int64)), axis=1)
        return self._float_dense(self._node("Tanh", self._float_dense(first, "pooler.dense")), "classifier")

    def _add_and_normalize(self, states: str, skip: str, name: str) -> str:
        scale, shift = self._weight(f"{name}.LayerNorm.weight"), self._weight(f"{name}.LayerNorm.bias")
        # The fused SkipLayerNormalization is many times slower on a CPU than these two.
        return self._node("LayerNormalization", self._node("Add", states, skip), scale, shift, epsilon=self._epsilon)

    def _dense(self, states: str, name: str) -> str:
        if not self._quantized:
            return self._float_dense(states, name)
        matrix = self._weights[f"{name}.weight"].astype(np.float32).T
        scales = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / _INT8_LIMIT
        codes = self._constant(np.rint(matrix / scales).astype(np.int8))
        bias = self._weight(f"{name}.bias")
        return self._node("DynamicQuantizeMatMul", states, codes, self._constant(scales), "", bias, domain=_FUSED)

    def _float_dense(self, states: str, name: str) -> str:
        matrix = self._constant(self._weights[f"{name}.weight"].astype(np.float32).T)
        return self._node("Add", self._node("MatMul", states, matrix), self._weight(f"{name}.bias"))
