"""Rows of unlike length as one tensor."""

from collections.abc import Sequence

import torch
from torch import Tensor

from talewright.research.layers.vocabulary import PAD


def pad_batch(rows: Sequence[Sequence[int]], device: torch.device, pad_id: int = PAD) -> Tensor:
    width = max(map(len, rows))
    filled = [[*row, *[pad_id] * (width - len(row))] for row in rows]
    return torch.tensor(filled, dtype=torch.long, device=device)


def sample_top_p(chances: Tensor, share: float, chance: torch.Generator) -> Tensor:
    """Draw a token for each row from the fewest likeliest that make up the share (Holtzman et al. 2020)."""
    below = chances.cumsum(-1)
    tokens = torch.zeros(len(chances), dtype=torch.long, device=chances.device)
    # Drawing again until the token is in the nucleus spares a sort of the whole vocabulary.
    rows = torch.arange(len(chances), device=chances.device)
    while len(rows):
        totals = below[rows, -1]
        draws = (1 - torch.rand(len(rows), generator=chance).to(chances.device)) * totals
        tokens[rows] = torch.searchsorted(below[rows], draws[:, None])[:, 0].clamp(max=below.shape[1] - 1)
        likelier = chances[rows] > chances[rows, tokens[rows]][:, None]
        rows = rows[(chances[rows] * likelier).sum(-1) > share * totals]
    return tokens
