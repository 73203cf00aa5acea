"""The sum of an MLP over all ordered pairs, a block of pairs at a time.

A block stays in the processor's cache from layer to layer, and no tensor ever has a row for every pair.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

_BLOCK_SIZE = 2**19
"""Numbers in one layer of a block."""
_MAX_CACHED_BYTES = 2**29
"""Past this much, activations are worked out again for the backward pass."""
_HAS_AVX512 = torch.backends.cpu.get_cpu_capability() == "AVX512"

Block = tuple[slice, slice]
"""Some examples, and some of their objects, each of which is paired with all."""


def sum_over_pairs(first: Tensor, second: Tensor, layers: Sequence[torch.nn.Linear]) -> Tensor:
    """Return the sum over i and j of the layers on relu(first[i] + second[j]), with a ReLU after each.

    Args:
        first, second: (examples, objects, width). The pairs are worked in their type, and summed in float32.
    """
    weights = [weight for layer in layers for weight in (layer.weight, layer.bias)]
    with torch.autocast(first.device.type, enabled=False):
        total: Tensor = _SumOverPairs.apply(torch.is_grad_enabled(), first, second, *weights)  # type: ignore[no-untyped-call]
    return total


class _SumOverPairs(torch.autograd.Function):
    @staticmethod
    def forward(saved: Any, learning: bool, first: Tensor, second: Tensor, *weights: Tensor) -> Tensor:
        cast = [weight.to(first.dtype) for weight in weights]
        examples, objects, width = first.shape
        widths = [width, *map(len, cast[1::2])]
        keeps = learning and examples * objects**2 * sum(widths) * first.element_size() <= _MAX_CACHED_BYTES
        total = first.new_zeros(examples, widths[-1], dtype=torch.promote_types(first.dtype, torch.float32))
        saved.blocks, saved.kept = list(_blocks(first, max(widths))), []
        for block in saved.blocks:
            states = _activations(first, second, cast, block)
            part = total[block[0]]
            part += states[-1].view(len(part), -1, widths[-1]).sum(1)
            if keeps:
                saved.kept.append(states)
        saved.save_for_backward(first, second, *cast)
        return total

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(saved: Any, of_total: Tensor) -> tuple[Tensor | None, ...]:
        first, second, *cast = saved.saved_tensors
        of_first = torch.empty_like(first)
        of_second, *of_weights = (torch.zeros_like(each, dtype=of_total.dtype) for each in (second, *cast))
        of_total = of_total.to(first.dtype)
        for block in reversed(saved.blocks):
            states = saved.kept.pop() if saved.kept else _activations(first, second, cast, block)
            shared = of_total[block[0], None]
            slope = _relu_backward(shared, states.pop().view(len(shared), -1, shared.shape[-1])).flatten(0, 1)
            for place in range(len(cast) - 2, -1, -2):
                below = states.pop()
                of_weights[place] += _linear(slope.T, below.T)
                of_weights[place + 1] += slope.sum(0)
                slope = _relu_backward(_linear(slope, cast[place].T), below)
            slope = slope.view(len(shared), -1, *second.shape[1:])
            of_first[block] = slope.sum(2)
            of_second[block[0]] += slope.sum(1)
        return None, of_first, of_second, *of_weights


def _blocks(first: Tensor, widest: int) -> Iterator[Block]:
    examples, objects, _ = first.shape
    # A GPU has no such cache to keep to, and is idle between small blocks.
    rows = max(_BLOCK_SIZE * (1 if first.is_cpu else 64) // widest // objects, 1)
    together = max(rows // objects, 1)
    for example in range(0, examples, together):
        for row in range(0, objects, rows):
            yield slice(example, example + together), slice(row, row + rows)


def _activations(first: Tensor, second: Tensor, weights: Sequence[Tensor], block: Block) -> list[Tensor]:
    states = [(first[block][:, :, None] + second[block[0], None]).relu_().flatten(0, 2)]
    for weight, bias in zip(weights[::2], weights[1::2], strict=True):
        states.append(_linear(states[-1], weight, bias).relu_())
    return states


def _linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """For float32, torch calls MKL, which leaves AVX-512 unused on an AMD processor. oneDNN uses it."""
    if inputs.is_cpu and inputs.dtype == torch.float32 and _HAS_AVX512:
        product: Tensor = torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")
        return product
    return torch.nn.functional.linear(inputs, weight, bias)


def _relu_backward(slope: Tensor, state: Tensor) -> Tensor:
    """Write over the state, which is no longer needed."""
    result: Tensor = torch.ops.aten.threshold_backward(slope, state, 0, grad_input=state)
    return result
