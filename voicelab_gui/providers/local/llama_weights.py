"""Converts a SmolLM2 checkpoint to a quantised GGUF file, using NumPy instead of PyTorch."""

import json
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  This gives NumPy the bfloat16 type that the checkpoints use.
import numpy as np
from safetensors import safe_open

FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")


def convert(source: Path, target: Path, quantisation: str) -> None:
    """Write `target/model.gguf`, with matrices stored as `quantisation` (such as Q4_0)."""
    config = json.loads((source / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target / "model.gguf", "llama")
    _write_network_metadata(writer, config)
    _write_tokenizer_metadata(writer, source, config)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    with safe_open(source / "model.safetensors", "numpy") as checkpoint:
        for key in checkpoint.keys():  # noqa: SIM118  A checkpoint is not iterable.
            weights = checkpoint.get_tensor(key).astype(np.float32)
            if key.endswith("q_proj.weight"):
                weights = _interleave_halves(weights, config["num_attention_heads"])
            elif key.endswith("k_proj.weight"):
                weights = _interleave_halves(weights, config["num_key_value_heads"])
            name = str(names.get_name(key, try_suffixes=(".weight",)))
            if weights.ndim == 1:
                writer.add_tensor(name, weights)
                continue
            # The embeddings are also the output layer, which loses the most accuracy at 4 bits.
            storage = gguf.GGMLQuantizationType["Q8_0" if "embed" in key else quantisation]
            writer.add_tensor(name, gguf.quantize(weights, storage), raw_dtype=storage)

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _interleave_halves(weights: np.ndarray, heads: int) -> np.ndarray:
    """Reorder an attention matrix's rows for llama.cpp's rotary position embeddings.

    llama.cpp rotates pairs of adjacent rows, whereas the checkpoint pairs each head's two halves.
    """
    halves = weights.reshape(heads, 2, -1, weights.shape[1])
    return halves.swapaxes(1, 2).reshape(weights.shape)


def _write_network_metadata(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_vocab_size(config["vocab_size"])


def _write_tokenizer_metadata(
    writer: gguf.GGUFWriter, source: Path, config: dict[str, Any]
) -> None:
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    settings = json.loads((source / "tokenizer_config.json").read_bytes())
    writer.add_chat_template(settings["chat_template"])
