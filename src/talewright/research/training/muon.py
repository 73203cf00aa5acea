"""Muon (Jordan et al. 2024) for some matrices and AdamW for the other weights, as one optimiser.

torch's own Muon takes nothing but matrices, and works in bfloat16 even on a processor that only emulates it.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from talewright.runtime.hardware import has_bfloat16

_MOMENTUM = 0.95
_QUINTIC, _ROUNDS = (3.4445, -4.7750, 2.0315), 5
# An AdamW step is about this large, entry for entry, so one learning rate serves both (Liu et al. 2025).
_ADAMW_SIZE = 0.2


class MuonAdamW(torch.optim.AdamW):
    def __init__(self, weights: Sequence[Tensor], matrices: Sequence[Tensor], **options: Any) -> None:
        super().__init__(weights, **options)
        self._matrices = matrices

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        group = self.param_groups[0]
        for matrix in self._matrices:
            if matrix.grad is None:
                continue
            state = self.state[matrix]
            if not state:
                # AdamW looks for a step in every state that it loads.
                state.update(step=torch.zeros(()), momentum=torch.zeros_like(matrix))
            state["momentum"].lerp_(matrix.grad, 1 - _MOMENTUM)
            direction = _orthogonal(matrix.grad.lerp(state["momentum"], _MOMENTUM).flatten(1))
            matrix.mul_(1 - group["lr"] * group["weight_decay"])
            size = group["lr"] * _ADAMW_SIZE * max(direction.shape) ** 0.5
            matrix.sub_(direction.reshape(matrix.shape), alpha=size)
            matrix.grad = None  # So AdamW passes it by.
        super().step()


def _orthogonal(matrix: Tensor) -> Tensor:
    """Bring every singular value near to 1, by Newton-Schulz iteration."""
    is_tall = len(matrix) > matrix.shape[1]
    wide = matrix.T if is_tall else matrix
    wide = (wide / wide.norm().clamp(min=1e-7)).to(
        torch.bfloat16 if has_bfloat16(wide.device) else wide.dtype
    )
    first, third, fifth = _QUINTIC
    for _ in range(_ROUNDS):
        gram = wide @ wide.T
        wide = torch.addmm(wide, torch.addmm(gram, gram, gram, beta=third, alpha=fifth), wide, beta=first)
    return wide.T if is_tall else wide
