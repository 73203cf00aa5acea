"""Putting each kind of adapter on a language model, and taking it off into PEFT's files."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from safetensors.torch import save_file
from torch import Tensor

from talewright.errors import StoryError
from talewright.papers.lora import model as soft
from talewright.papers.lora.model import LoraLayer, linear_layers
from talewright.runtime.adapters import (
    CONFIG_FILE,
    ENCODER_PREFIX_KEY,
    LORA_KEY,
    PROMPT_KEY,
    WEIGHTS_FILE,
    Adapter,
    read_adapter,
)
from talewright.runtime.language_model import LanguageModel
from talewright.runtime.model_files import DEFAULT_WRITER, checkpoint_folder, is_adapter

if TYPE_CHECKING:
    pass

# Vectors that start as those of real words learn far more from little data than random ones do.
_FIRST_WORDS = "Here is a picture book for young children, told in short and simple sentences.\n"


def add_prefix(model: LanguageModel, tokens: int, hidden: int, *, encoder: bool = False) -> None:
    words = _first_words(model, tokens)
    model.requires_grad_(False).eval()
    start, *model.prefix_layout = soft.activations(model.network, words)
    model.prefix = soft.Vectors(start, hidden)
    if encoder and model.is_encoder_decoder:
        model.encoder_prefix = soft.Vectors(
            soft.encoder_activations(model.network.get_encoder(), words), hidden
        )


def add_prompt(model: LanguageModel, tokens: int) -> None:
    model.requires_grad_(False)
    model.prompt = soft.Vectors(model.network.get_input_embeddings()(_first_words(model, tokens)))


def _first_words(model: LanguageModel, count: int) -> Tensor:
    return torch.tensor((model.encode(_FIRST_WORDS) * count)[:count], device=model.network.device)


@torch.no_grad()
def attach_adapter(model: LanguageModel, adapter: Adapter) -> dict[str, LoraLayer]:
    """Put a saved adapter on its model, strictly: every tensor has to fit. Return any LoRA layers."""
    if adapter.kind == "lora":
        return _attach_lora(model, adapter)
    saved = {name: torch.from_numpy(vectors) for name, vectors in adapter.prompts.items()}
    if adapter.kind == "prompt":
        add_prompt(model, len(saved[PROMPT_KEY]))
    else:
        add_prefix(model, len(saved[PROMPT_KEY]), 0, encoder=ENCODER_PREFIX_KEY in saved)
        if model.is_encoder_decoder:
            saved[PROMPT_KEY] = _as_peft_reads(saved[PROMPT_KEY], model)
    tables = _tables(model)
    if {name: each.table.shape for name, each in tables.items()} != {
        name: t.shape for name, t in saved.items()
    }:
        raise adapter.misfit("holds vectors that match no layer of the writer")
    for name, vectors in tables.items():
        vectors.table.copy_(saved[name])
    return {}


def _as_peft_reads(prefix: Tensor, model: LanguageModel) -> Tensor:
    """PEFT gives an encoder-decoder's layer i the keys and values saved at place 2i, wrapping round."""
    assert model.prefix
    layers = model.prefix_layout[0]
    places, rest = divmod(prefix.shape[1], model.prefix.table.shape[1] // layers)
    if rest or places < layers:
        return prefix
    return prefix.view(len(prefix), places, -1)[:, 2 * torch.arange(layers) % places].flatten(1)


def _attach_lora(model: LanguageModel, adapter: Adapter) -> dict[str, LoraLayer]:
    bases = linear_layers(model.network)
    added: dict[str, LoraLayer] = {}
    for name, (down, up, scale) in adapter.layers.items():
        layer = LoraLayer(bases[name], len(down), scale) if name in bases else None
        if layer is None or (layer.down.shape, layer.up.shape) != (down.shape, up.shape):
            raise adapter.misfit(f"has {name}, which matches no layer of the writer")
        layer.down.copy_(torch.from_numpy(down))
        layer.up.copy_(torch.from_numpy(up))
        model.network.set_submodule(name, added.setdefault(name, layer))
    return added


def load_tuned(
    base: Path, name: str, adapter: Adapter | None, dtype: torch.dtype | None = None
) -> LanguageModel:
    """Return a model, with its adapter if it has one, ready to run."""
    if adapter and adapter.kind == "full":
        return LanguageModel.load(adapter.folder, str(adapter.folder), dtype, strict=True).eval()
    model = LanguageModel.load(base, name, dtype)
    for layer in attach_adapter(model, adapter).values() if adapter else ():
        # 16 bits would round most of the update away, and the head may share its weight with the word table.
        if layer.weight.dtype == torch.float32 and layer is not model.network.get_output_embeddings():
            layer.merge()
    return model.eval()


@torch.no_grad()
def save_tuned(model: LanguageModel, folder: Path) -> None:
    """Write the model's adapter as PEFT would, or all of it if it has none."""
    layers = {name: layer for name, layer in model.network.named_modules() if isinstance(layer, LoraLayer)}
    tensors = {name: vectors() for name, vectors in _tables(model).items()}
    if model.prefix and model.is_encoder_decoder:
        # Saved twice over, each layer keeps its own: see `_as_peft_reads`.
        by_layer = tensors[PROMPT_KEY].unflatten(1, (model.prefix_layout[0], -1))
        tensors[PROMPT_KEY] = by_layer.repeat_interleave(2, dim=1).flatten(1)
    for name, layer in layers.items():
        tensors[LORA_KEY.format(layer=name, half="A")] = layer.down
        tensors[LORA_KEY.format(layer=name, half="B")] = layer.up
    if not tensors:
        model.network.save_pretrained(folder)
        model.tokenizer.save_pretrained(folder)
        return
    config = {
        "base_model_name_or_path": model.name,
        "task_type": "SEQ_2_SEQ_LM" if model.is_encoder_decoder else "CAUSAL_LM",
        "inference_mode": True,
        **(_lora_config(layers) if layers else _soft_config(model, tensors[PROMPT_KEY])),
    }
    (folder / CONFIG_FILE).write_text(json.dumps(config, indent=1), encoding="utf-8")
    whole = {name: tensor.detach().contiguous() for name, tensor in tensors.items()}
    save_file(whole, folder / WEIGHTS_FILE, metadata={"format": "pt"})


def _tables(model: LanguageModel) -> dict[str, soft.Vectors]:
    tables = {PROMPT_KEY: model.prefix or model.prompt, ENCODER_PREFIX_KEY: model.encoder_prefix}
    return {name: vectors for name, vectors in tables.items() if vectors}


def _lora_config(layers: dict[str, LoraLayer]) -> dict[str, Any]:
    first = next(iter(layers.values()))
    return {
        "peft_type": "LORA",
        "r": len(first.down),
        "lora_alpha": first.scale * len(first.down),
        "lora_dropout": first.dropout,
        "fan_in_fan_out": first.is_transposed,
        "target_modules": list(layers),
    }


def _soft_config(model: LanguageModel, vectors: Tensor) -> dict[str, Any]:
    tokens, width = vectors.shape
    if model.prompt:
        return {"peft_type": "PROMPT_TUNING", "num_virtual_tokens": tokens, "num_transformer_submodules": 1}
    layers, heads = model.prefix_layout
    layers *= 2 if model.is_encoder_decoder else 1
    return {
        "peft_type": "PREFIX_TUNING",
        "num_virtual_tokens": tokens,
        "num_layers": layers,
        "num_attention_heads": heads,
        "token_dim": width // (2 * layers),
    }


def load_writer(method: str, place: str) -> LanguageModel:
    """Return a model as it is for the method "plain", and otherwise with the adapter saved in `place`."""
    if method == "plain" and not is_adapter(place):
        return load_tuned(checkpoint_folder(place), place, None, torch.float32)
    adapter = read_adapter(place)
    if adapter.kind != method:
        raise StoryError(
            f"{place} was trained by {adapter.kind}, not {method}. Give --method {adapter.kind}."
        )
    base = adapter.writer(DEFAULT_WRITER)
    return load_tuned(
        adapter.folder if method == "full" else checkpoint_folder(base), base, adapter, torch.float32
    )
