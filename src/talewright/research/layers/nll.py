"""Cross-entropy over a large vocabulary, in the memory that the logits already take."""

from typing import Any

import torch
from torch import Tensor


def token_nll(logits: Tensor, wanted: Tensor) -> Tensor:
    """Return -log p of each wanted token, [...], from logits [..., vocabulary], which are overwritten.

    torch's own makes three more tensors the size of the logits, each as large as several layers' activations.
    """
    precise = logits.to(torch.promote_types(logits.dtype, torch.float32))
    result: Tensor = _InPlaceNLL.apply(precise, wanted[..., None])  # type: ignore[no-untyped-call]
    return result


class _InPlaceNLL(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, logits: Tensor, wanted: Tensor) -> Tensor:
        odds = logits.detach()
        picked = odds.sub_(odds.amax(-1, keepdim=True)).gather(-1, wanted)
        total = odds.exp_().sum(-1, keepdim=True)
        context.save_for_backward(odds, total, wanted)
        return (total.log() - picked).squeeze(-1)

    @staticmethod
    def backward(context: Any, slope: Tensor) -> tuple[Tensor, None]:
        odds, total, wanted = context.saved_tensors
        slope = slope[..., None]
        return odds.mul_(slope / total).scatter_add_(-1, wanted, -slope), None
