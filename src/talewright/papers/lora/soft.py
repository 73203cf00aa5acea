"""Trained vectors that stand before the text: a prefix (Li and Liang 2021) or a soft prompt."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from transformers import DynamicCache

from talewright.errors import StoryError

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
