"""Rows of unlike length as one tensor."""

from collections.abc import Sequence

import torch
from torch import Tensor

from talewright.research.layers.vocabulary import PAD


def padded(rows: Sequence[Sequence[int]], device: torch.device, filler: int = PAD) -> Tensor:
    width = max(map(len, rows))
    filled = [[*row, *[filler] * (width - len(row))] for row in rows]
    return torch.tensor(filled, dtype=torch.long, device=device)
