"""DORN, the distributed order ranking network of DialogBERT (Gu, Yoo and Ha, AAAI 2021)."""

import torch
from torch import Tensor, nn


class Dorn(nn.Module):
    """Scores shuffled utterances so that sorting them, highest first, restores their order."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.project = nn.Linear(width, width, bias=False)
        # The scores start near the range of their targets, 0 to 1.
        nn.init.normal_(self.project.weight, std=1 / width)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        """Return s_i, the mean over j of (W h_i)·(W h_j): [contexts, utterances], -inf at padding."""
        projected = self.project(states)
        mean = (projected * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        return torch.einsum("cuw,cw->cu", projected, mean).masked_fill(~mask, -torch.inf)

    def listed(self, states: Tensor, mask: Tensor) -> list[list[float]]:
        """Return the scores without their padding."""
        return [row[real].tolist() for row, real in zip(self(states, mask), mask, strict=True)]


def ranking_loss(scores: Tensor, true_places: Tensor, mask: Tensor) -> Tensor:
    """Return KL(softmax y ‖ softmax s) for each context, where y falls from 1 at the first place to 0."""
    last = (mask.sum(1, keepdim=True) - 1).clamp(min=1)
    targets = ((last - true_places) / last).to(scores.dtype).masked_fill(~mask, -torch.inf)
    gaps = (targets.log_softmax(-1) - scores.log_softmax(-1)).masked_fill(~mask, 0)
    return (targets.softmax(-1) * gaps).sum(-1)
