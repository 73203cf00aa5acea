"""A LoRA adapter as the GGUF file that llama.cpp applies beside the quantised weights."""

import hashlib
from pathlib import Path

import gguf
import numpy as np

from talewright.files.atomic import replacing
from talewright.runtime.adapters.saved import CONFIG, WEIGHTS, Adapter
from talewright.runtime.cache import cache_folder
from talewright.runtime.convert import pair_rotary_halves, write_gguf
from talewright.runtime.engines.base import unloadable

_HEAD_COUNTS = {"attn_q": "llama.attention.head_count", "attn_k": "llama.attention.head_count_kv"}


def converted_adapter(adapter: Adapter, model: Path) -> Path:
    """Return the adapter's GGUF file for this model, making it the first time."""
    identity = hashlib.sha256(f"{model.resolve()} {model.stat().st_mtime_ns}".encode())
    for name in (CONFIG, WEIGHTS):
        identity.update((adapter.folder / name).read_bytes())
    target = cache_folder() / "adapters" / f"{identity.hexdigest()[:16]}.gguf"
    if not target.exists():
        with replacing(target) as scratch:
            _convert(adapter, model, scratch)
    return target


def _convert(adapter: Adapter, model: Path, target: Path) -> None:
    try:
        base = gguf.GGUFReader(model)
    except (ValueError, IndexError) as error:
        raise unloadable(model) from error
    facts = {name: field.contents() for name, field in base.fields.items() if "tokenizer" not in name}
    if facts.get("general.architecture") != "llama":
        raise adapter.refusal(
            f"cannot be put on {model.name}, which is not a Llama",
            "Give --writer the model's name or folder in place of its GGUF file.",
        )
    shapes = {tensor.name: tuple(map(int, reversed(tensor.shape))) for tensor in base.tensors}
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, facts["llama.block_count"])
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_type(gguf.GGUFType.ADAPTER)
    writer.add_string(gguf.Keys.Adapter.TYPE, "lora")
    # With an alpha of 0 llama.cpp applies no scale of its own, so each layer can carry its own in B.
    writer.add_float32(gguf.Keys.Adapter.LORA_ALPHA, 0)
    for layer, (down, up, scale) in adapter.layers.items():
        name = names.get_name(layer) or ""
        if shapes.get(f"{name}.weight") != (len(up), down.shape[1]):
            raise adapter.misfit(f"has {layer}, which matches no layer of the writer")
        if heads := _HEAD_COUNTS.get(name.rpartition(".")[2]):
            up = pair_rotary_halves(up, facts.get(heads, facts[_HEAD_COUNTS["attn_q"]]))
        writer.add_tensor(f"{name}.weight.lora_a", down.astype(np.float32))
        writer.add_tensor(f"{name}.weight.lora_b", (scale * up).astype(np.float32))
    write_gguf(writer)
