"""Converts a Whisper checkpoint to a CTranslate2 model, using only NumPy.

CTranslate2's own converter needs PyTorch, which would add gigabytes to the install.
"""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from safetensors.numpy import load_file
from tokenizers import Tokenizer

FILES = ("config.json", "generation_config.json", "tokenizer.json", "model.safetensors")


def convert(source: Path, target: Path) -> None:
    """Convert the checkpoint in the folder `source` to an int8 model in the folder `target`."""
    config = json.loads((source / "config.json").read_bytes())
    spec = WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    _Checkpoint(load_file(source / "model.safetensors")).fill(spec)

    generation = json.loads((source / "generation_config.json").read_bytes())
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.alignment_heads = generation["alignment_heads"]
    spec.config.lang_ids = sorted(generation["lang_to_id"].values())

    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    spec.register_vocabulary([tokenizer.id_to_token(i) for i in range(config["vocab_size"])])
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))
    shutil.copy(source / "tokenizer.json", target)


class _Checkpoint:
    """The tensors of a Whisper checkpoint, with methods to copy them into a CTranslate2 spec."""

    def __init__(self, tensors: dict[str, np.ndarray]) -> None:
        self._tensors = {name.removeprefix("model."): value for name, value in tensors.items()}

    def fill(self, spec: Any) -> None:
        self._fill_linear(spec.encoder.conv1, "encoder.conv1")
        self._fill_linear(spec.encoder.conv2, "encoder.conv2")
        spec.decoder.embeddings.weight = self._tensors["decoder.embed_tokens.weight"]
        spec.decoder.projection.weight = self._tensors["decoder.embed_tokens.weight"]
        for side, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
            stack.position_encodings.encodings = self._tensors[f"{side}.embed_positions.weight"]
            self._fill_norm(stack.layer_norm, f"{side}.layer_norm")
            for number, layer in enumerate(stack.layer):
                self._fill_layer(layer, f"{side}.layers.{number}", cross_attends=side == "decoder")

    def _fill_layer(self, layer: Any, name: str, *, cross_attends: bool) -> None:
        self._fill_attention(layer.self_attention, f"{name}.self_attn", ("qkv",))
        if cross_attends:
            self._fill_attention(layer.attention, f"{name}.encoder_attn", ("q", "kv"))
        self._fill_linear(layer.ffn.linear_0, f"{name}.fc1")
        self._fill_linear(layer.ffn.linear_1, f"{name}.fc2")
        self._fill_norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")

    def _fill_attention(self, attention: Any, name: str, fused: tuple[str, ...]) -> None:
        for linear, parts in zip(attention.linear, fused, strict=False):
            self._fill_linear(linear, *(f"{name}.{part}_proj" for part in parts))
        self._fill_linear(attention.linear[-1], f"{name}.out_proj")
        self._fill_norm(attention.layer_norm, f"{name}_layer_norm")

    def _fill_linear(self, linear: Any, *names: str) -> None:
        weights = [self._tensors[f"{name}.weight"] for name in names]
        linear.weight = np.concatenate(weights)
        # Whisper's key projections have no bias.
        linear.bias = np.concatenate(
            [
                self._tensors.get(f"{name}.bias", np.zeros(len(weight), weight.dtype))
                for name, weight in zip(names, weights, strict=True)
            ]
        )

    def _fill_norm(self, norm: Any, name: str) -> None:
        norm.gamma = self._tensors[f"{name}.weight"]
        norm.beta = self._tensors[f"{name}.bias"]
