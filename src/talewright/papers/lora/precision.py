"""Frozen weights kept in the 16 bits that they came in, which halves the memory that tuning takes."""

from typing import Any

import torch
from torch import Tensor, nn

# A block of this many weights is still in the processor's cache when it is used.
_WEIGHTS_AT_ONCE = 2**20


class HalfStoredLinear(nn.Linear):
    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = _Widening.apply(inputs.flatten(0, -2), self.weight)  # type: ignore[no-untyped-call]
        outputs = outputs.view(*inputs.shape[:-1], -1)
        return outputs if self.bias is None else outputs + self.bias


def compute_in_float32(network: Any) -> None:
    """Freeze a model, and widen all its weights but those of its inner linear layers."""
    network.requires_grad_(False)
    for layer in network.modules():
        is_kept = type(layer) is nn.Linear and layer is not network.get_output_embeddings()
        if is_kept:
            layer.__class__ = HalfStoredLinear
        for name, weight in layer.named_parameters(recurse=False):
            if not is_kept or name != "weight":
                weight.data = weight.data.float()


def has_bfloat16() -> bool:
    """Tell whether the processor multiplies bfloat16 itself, which is several times as fast as float32."""
    return bool(torch.cpu._is_avx512_bf16_supported())


def compute_in_bfloat16(network: Any) -> None:
    """Round sums to the frozen weights' 16 bits. Those that are trained keep all 32, for small steps."""
    for weight in network.parameters():
        if weight.requires_grad:
            weight.data = weight.data.float()
    # Given a slice of the rows, torch would copy the whole word table, which takes a fifth of a step.
    network.get_output_embeddings().register_forward_pre_hook(
        lambda _, inputs: inputs[0].clone(memory_format=torch.contiguous_format)
    )
    network.forward = torch.autocast("cpu", torch.bfloat16)(network.forward)


class _Widening(torch.autograd.Function):
    """Left to itself, autograd would keep each widened block for the backward pass."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor) -> Tensor:
        context.save_for_backward(weight)
        return torch.cat([inputs @ block.to(inputs.dtype).T for block in _blocks(weight)], dim=1)

    @staticmethod
    def backward(context: Any, slopes: Tensor) -> tuple[Tensor, None]:
        (weight,) = context.saved_tensors
        total, blocks = slopes.new_zeros(len(slopes), weight.shape[1]), _blocks(weight)
        for block, part in zip(blocks, torch.split(slopes, len(blocks[0]), dim=1), strict=True):
            total.addmm_(part, block.to(slopes.dtype))
        return total, None


def _blocks(weight: Tensor) -> tuple[Tensor, ...]:
    rows = max(_WEIGHTS_AT_ONCE // weight.shape[1], 256)
    return tuple(weight[start : start + rows] for start in range(0, len(weight), rows))
