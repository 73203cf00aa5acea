"""LoRA (Hu et al. 2021): h = Wx + (alpha / r) B A dropout(x), with W frozen."""

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, linear
from transformers import DynamicCache
from transformers.pytorch_utils import Conv1D

from talewright.errors import StoryError
from talewright.papers.lora.train import HalfStoredLinear

_QUERY_AND_VALUE = ("q_proj", "v_proj", "q", "v", "c_attn", "query_key_value", "qkv_proj")


class LoraLayer(nn.Module):
    """A linear layer, or GPT-2's transposed one, with an update of low rank beside it."""

    def __init__(self, base: nn.Linear | Conv1D, rank: int, scale: float, dropout: float = 0) -> None:
        super().__init__()
        self.base, self.scale, self.dropout = base, scale, dropout
        self.is_transposed = isinstance(base, Conv1D)
        self.is_merged = False
        outputs, inputs = reversed(base.weight.shape) if self.is_transposed else base.weight.shape
        bound = 1 / math.sqrt(inputs)
        dtype = torch.float32 if isinstance(base, HalfStoredLinear) else base.weight.dtype
        self.down = nn.Parameter(base.weight.new_empty(rank, inputs, dtype=dtype).uniform_(-bound, bound))
        self.up = nn.Parameter(base.weight.new_zeros(outputs, rank, dtype=dtype))

    @property
    def weight(self) -> Tensor:
        """Some models look at a layer's weight for its dtype."""
        return self.base.weight

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.base(inputs)
        if self.is_merged:
            return outputs
        # Scaled at its narrowest, and added in the same pass that widens it.
        narrow = linear(dropout(inputs, self.dropout, self.training), self.down) * self.scale
        return torch.addmm(outputs.flatten(0, -2), narrow.flatten(0, -2), self.up.T).view(outputs.shape)

    def merge(self) -> None:
        """Add the update to the base weight, so that it costs nothing to run."""
        self._set_merged(True)

    def unmerge(self) -> None:
        self._set_merged(False)

    @torch.no_grad()
    def _set_merged(self, merged: bool) -> None:
        if merged != self.is_merged:
            update = self.up @ self.down
            sign = 1 if merged else -1
            self.base.weight.add_(update.T if self.is_transposed else update, alpha=sign * self.scale)
            self.is_merged = merged


def linear_layers(model: nn.Module) -> dict[str, nn.Linear | Conv1D]:
    return {name: layer for name, layer in model.named_modules() if isinstance(layer, nn.Linear | Conv1D)}


def add_lora(
    model: nn.Module,
    targets: Sequence[str],
    rank: int,
    alpha: float,
    dropout: float = 0,
    first_block: int = 0,
) -> dict[str, LoraLayer]:
    """Freeze the model, and put LoRA on each linear layer whose name ends in a target.

    The target "all" is every linear layer but the one that scores words, and "query-value" is the paper's
    choice, with the keys too where a model fuses all three.
    """
    head = getattr(model, "get_output_embeddings", lambda: None)()
    layers = {name: layer for name, layer in linear_layers(model).items() if layer is not head}
    if unknown := [target for target in targets if not any(_is_target(name, target) for name in layers)]:
        endings = sorted({name.rpartition(".")[2] for name in layers})
        raise StoryError(
            f'No linear layer of the model is called "{unknown[0]}". '
            f"Set targets to all, to query-value, or to some of: {', '.join(endings)}."
        )
    chosen = [
        name
        for name in layers
        if any(_is_target(name, target) for target in targets) and not _is_below(name, first_block)
    ]
    model.requires_grad_(False)
    added = {name: LoraLayer(layers[name], rank, alpha / rank, dropout) for name in chosen}
    for name, layer in added.items():
        model.set_submodule(name, layer)
    return added


def _is_below(layer: str, block: int) -> bool:
    return next((int(part) for part in layer.split(".") if part.isdigit()), block) < block


def _is_target(layer: str, target: str) -> bool:
    endings = _QUERY_AND_VALUE if target == "query-value" else (target,)
    return target == "all" or any(f".{layer}".endswith(f".{ending}") for ending in endings)


# MERGED Trained vectors that stand before the text: a prefix (Li and Liang 2021) or a soft prompt.

_KEYS_AND_VALUES = ("k", "v", "k_proj", "v_proj")


class Vectors(nn.Module):
    """A table [tokens, width], trained directly or, as the paper found steadier, through an MLP."""

    def __init__(self, start: Tensor, hidden: int = 0) -> None:
        super().__init__()
        self.table = nn.Parameter(start.detach().clone(), requires_grad=not hidden)
        self.change: nn.Module | None = None
        if hidden:
            self.codes = nn.Parameter(torch.randn(len(start), hidden))
            last = nn.Linear(hidden, start.shape[1], bias=False)
            nn.init.zeros_(last.weight)
            self.change = nn.Sequential(nn.Linear(hidden, hidden), nn.Tanh(), last)

    def forward(self) -> Tensor:
        table: Tensor = self.table
        return table + self.change(self.codes) if self.change else table


def activations(model: Any, words: Tensor) -> tuple[Tensor, int, int]:
    """Return the decoder's keys and values for some words, as a prefix, and its counts of layers and heads.

    A prefix is [tokens, layers * 2 * heads * head width], as PEFT lays it out.
    """
    decoding = {"decoder_input_ids": words[None]} if model.config.is_encoder_decoder else {}
    cache = getattr(model(input_ids=words[None], use_cache=True, **decoding), "cache", None)
    layers = getattr(getattr(cache, "self_attention_cache", cache), "layers", [])
    pairs = [getattr(layer, half, None) for layer in layers for half in ("keys", "values")]
    if not pairs or any(half is None or half.shape != layers[0].keys.shape for half in pairs):
        raise StoryError("This model's layers do not all attend alike, so it takes no prefix. Use lora.")
    stacked = torch.cat(pairs)  # type: ignore[arg-type]
    return stacked.permute(2, 0, 1, 3).flatten(1), len(layers), stacked.shape[1]


def as_cache(prefix: Tensor, layers: int, heads: int, batch: int) -> DynamicCache:
    cache = DynamicCache()
    for index, pair in enumerate(prefix.view(len(prefix), layers, 2, heads, -1).permute(1, 2, 3, 0, 4)):
        keys, values = pair[:, None].expand(-1, batch, -1, -1, -1)
        cache.update(keys, values, index)
    return cache


def encoder_activations(encoder: Any, words: Tensor) -> Tensor:
    """Return the encoder's keys and values for some words, as a prefix."""
    seen: list[Tensor] = []
    with ExitStack() as hooks:
        for projection in _projections(encoder):
            hooks.enter_context(
                projection.register_forward_hook(lambda _, __, output: seen.append(output[0]))
            )
        encoder(input_ids=words[None])
    return torch.cat(seen, dim=1)


@contextmanager
def with_encoder_prefix(encoder: Any, prefix: Tensor) -> Iterator[None]:
    """Give the first places of the input these keys and values at every layer: an encoder takes no cache."""

    def overwrite(vectors: Tensor, _: nn.Module, __: object, output: Tensor) -> Tensor:
        return torch.cat([vectors.to(output).expand(len(output), -1, -1), output[:, len(vectors) :]], dim=1)

    projections = _projections(encoder)
    with ExitStack() as hooks:
        for projection, vectors in zip(projections, prefix.chunk(len(projections), dim=1), strict=True):
            hooks.enter_context(projection.register_forward_hook(partial(overwrite, vectors)))
        yield


def _projections(encoder: nn.Module) -> list[nn.Module]:
    found = [layer for name, layer in encoder.named_modules() if name.rpartition(".")[2] in _KEYS_AND_VALUES]
    if not found:
        raise StoryError("This model's encoder is of a kind that takes no prefix. Set encoder_prefix=false.")
    return found
