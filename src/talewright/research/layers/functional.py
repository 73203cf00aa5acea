"""Padding sequences of token ids into a batch."""

from collections.abc import Sequence

import torch
from torch import Tensor

from talewright.research.layers.vocabulary import PAD


def pad_batch(rows: Sequence[Sequence[int]], device: torch.device, pad_id: int = PAD) -> Tensor:
    """Return (batch, longest), padded on the right."""
    length = max(map(len, rows))
    padded = [[*row, *[pad_id] * (length - len(row))] for row in rows]
    return torch.tensor(padded, dtype=torch.long, device=device)
