"""Which tokens share a window. Padding, rolling and cutting come down to one list of places."""

from functools import lru_cache
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

_APART = -100.0


class Windows(NamedTuple):
    count: int  # type: ignore[assignment]
    places: Tensor
    """(count * area,) the token in each place of each window. Padding is the token after the last."""
    back: Tensor
    """(tokens,) each token's place."""
    offsets: Tensor
    """(area, area) where in the table of biases each pair of a window is."""
    mask: Tensor | None
    """(count, 1, area, area) keeps apart the tokens that only the roll brought together."""


@lru_cache(maxsize=32)
@torch.inference_mode(False)  # What is cached may later be used in training.
def windows_of(rows: int, columns: int, side: int, shifted: bool, device: torch.device) -> Windows:
    """A map that is no larger than a window in either direction is not shifted."""
    shift = side // 2 if shifted and min(rows, columns) > side else 0
    high, wide = min(side, rows), min(side, columns)

    def cut(grid: Tensor) -> Tensor:
        return grid.view(-1, high, grid.shape[1] // wide, wide).transpose(1, 2).reshape(-1, high * wide)

    tokens = torch.arange(rows * columns, device=device).view(rows, columns)
    padded = pad(tokens, (0, -columns % wide, 0, -rows % high), value=rows * columns)
    places = cut(padded.roll((-shift, -shift), (0, 1)))
    mask = None
    if shift:
        down, across = (torch.arange(length, device=device) >= length - shift for length in padded.shape)
        # The cut at a window's edge, which the paper also makes, parts nothing within a window.
        regions = cut(2 * down[:, None] + across)
        mask = _APART * (regions[:, None, :, None] != regions[:, None, None, :])
    keys = (
        tokens.new_tensor(range(high))[:, None] * (2 * side - 1) + tokens.new_tensor(range(wide))
    ).flatten()
    offsets = keys[:, None] - keys + 2 * side * (side - 1)
    return Windows(len(places), places.flatten(), places.flatten().argsort()[: rows * columns], offsets, mask)
