"""From a SmolLM2 checkpoint to the GGUF file that llama.cpp runs, with no torch."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  Teaches NumPy, and so safetensors, the bfloat16 type.
import numpy as np
from gguf import GGMLQuantizationType as Precision
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from talewright.errors import StoryError
from talewright.runtime.progress import progress
from talewright.runtime.quantise import quantise

Locate = Callable[[str], Path]
"""Gives the path of one of a checkpoint's files, fetching it if need be."""


def is_convertible(locate: Locate) -> bool:
    """Tell whether the model is a plain Llama with SmolLM's tokeniser, which is all that `convert` knows."""
    config = _json(locate("config.json"))
    extras = ("rope_scaling", "attention_bias", "mlp_bias")
    if config.get("model_type") != "llama" or "rope_theta" not in config or any(map(config.get, extras)):
        return False
    splitters = (_json(locate("tokenizer.json")).get("pre_tokenizer") or {}).get("pretokenizers", [])
    template = _json(locate("tokenizer_config.json")).get("chat_template")
    return [splitter["type"] for splitter in splitters] == ["Digits", "ByteLevel"] and isinstance(
        template, str
    )


def convert(locate: Locate, target: Path, precision: Precision = Precision.IQ4_NL) -> None:
    """Write the model as GGUF, its layers at the given precision."""
    config = _json(locate("config.json"))
    writer = gguf.GGUFWriter(target, "llama")
    _describe_network(writer, config)
    _describe_tokenizer(
        writer, config, _json(locate("tokenizer.json")), _json(locate("tokenizer_config.json"))
    )
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    with (
        _reading(checkpoint := locate("model.safetensors")),
        safe_open(checkpoint, framework="numpy") as weights,
    ):
        keys = weights.keys()
        with progress("Converting the writer (once)", len(keys)) as advance:
            for key in keys:
                name = names.get_name(key, try_suffixes=(".weight",))
                tensor = weights.get_tensor(key).astype(np.float32)
                if "q_proj" in key:
                    tensor = pair_rotary_halves(tensor, config["num_attention_heads"])
                elif "k_proj" in key:
                    tensor = pair_rotary_halves(tensor, config["num_key_value_heads"])
                stored_as = _precision_of(str(name), tensor, precision)
                writer.add_tensor(str(name), quantise(tensor, stored_as), raw_dtype=stored_as)
                advance(1)
    write_gguf(writer)


def write_gguf(writer: gguf.GGUFWriter) -> None:
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
    finally:
        writer.close()


def _precision_of(name: str, tensor: NDArray[np.float32], precision: Precision) -> Precision:
    if tensor.ndim == 1:
        return Precision.F32
    # The word table also scores every next word, so errors in it cost the most.
    if not name.startswith("blk.") and precision != Precision.F16:
        return Precision.Q8_0
    return precision


def pair_rotary_halves(weight: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """transformers rotates row i of a head with row i + half; llama.cpp rotates neighbours."""
    rows, columns = weight.shape
    return weight.reshape(heads, 2, -1, columns).transpose(0, 2, 1, 3).reshape(rows, columns)


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _describe_tokenizer(
    writer: gguf.GGUFWriter, config: dict[str, Any], tokenizer: dict[str, Any], settings: dict[str, Any]
) -> None:
    special = {token["id"]: token["content"] for token in tokenizer["added_tokens"]}
    spelling = {index: token for token, index in tokenizer["model"]["vocab"].items()} | special
    indices = range(config["vocab_size"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([spelling.get(index, f"[unused {index}]") for index in indices])
    writer.add_token_types(
        [gguf.TokenType.CONTROL if i in special else gguf.TokenType.NORMAL for i in indices]
    )
    writer.add_token_merges(
        [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
    )
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(settings["chat_template"])


def _json(path: Path) -> Any:
    with _reading(path):
        return json.loads(path.read_text(encoding="utf-8"))


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, SafetensorError) as error:
        raise StoryError(f"The model's file {path} is missing or damaged. Fetch the model again.") from error
