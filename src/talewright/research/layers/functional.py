"""Rows of unlike length as one tensor."""

from collections.abc import Sequence

import torch
from torch import Tensor

from talewright.research.layers.vocabulary import PAD


def pad_batch(rows: Sequence[Sequence[int]], device: torch.device, pad_id: int = PAD) -> Tensor:
    width = max(map(len, rows))
    filled = [[*row, *[pad_id] * (width - len(row))] for row in rows]
    return torch.tensor(filled, dtype=torch.long, device=device)
