"""The networks. Their dense layers are convolutions, so a larger picture gives a map of windows."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, Field, NonNegativeInt, PositiveInt
from torch import Tensor, nn
from torch.nn.functional import conv2d, max_pool2d, pad

from talewright.research.detection.trunk import Stages
from talewright.runtime.pretrained import to_channels_last
from talewright.vision.boxes import Boxes


class _Convolution(NamedTuple):
    width: int
    kernel: int = 3
    stride: int = 1
    pool: int = 1


class _Plan(NamedTuple):
    convolutions: tuple[_Convolution, ...]
    last_pool: int
    cells: int
    """A side of what the first dense layer reads, after that pooling."""
    dense: tuple[int, ...]


_PLANS = {
    "fast": _Plan(
        (_Convolution(96, 11, 4, 2), _Convolution(256, 5, 1, 2), *map(_Convolution, (512, 1024, 1024))),
        last_pool=2,
        cells=6,
        dense=(3072, 4096),
    ),
    "accurate": _Plan(
        (_Convolution(96, 7, 2, 3), _Convolution(256, 7, 1, 2), *map(_Convolution, (512, 512, 1024, 1024))),
        last_pool=3,
        cells=5,
        dense=(4096, 4096),
    ),
}
_ON_A_PRETRAINED_TRUNK = _Plan((), last_pool=2, cells=2, dense=(4096, 4096))
_REGRESSOR = (4096, 1024)


class Shape(BaseModel, frozen=True, extra="forbid"):
    trunk: str
    layer: PositiveInt = 4
    stages: NonNegativeInt = 0
    narrowing: int = Field(default=1, ge=1, le=96)
    padded: bool = True
    dropout: float = Field(default=0, ge=0, lt=1)


class Head(nn.Module):
    """The last pooling, and dense layers at every window."""

    def __init__(self, widths: list[int], plan: _Plan, dropout: float) -> None:
        super().__init__()
        self.pool = plan.last_pool
        self.first = nn.Conv2d(widths[0], widths[1], plan.cells)
        self.rest = nn.Sequential()
        for width, wider in pairwise(widths[1:]):
            self.rest.extend([nn.ReLU(), nn.Dropout(dropout), nn.Conv2d(width, wider, 1)])
        to_channels_last(self)

    def forward(self, maps: Tensor, *, fine: bool = True) -> Tensor:
        """Return (pictures, outputs, rows, columns).

        The fine stride pools at each offset and interleaves the outputs. That is the same as to pool at
        every cell, and let the first dense layer read cells that lie a pool apart.
        """
        pooled = max_pool2d(maps, self.pool, 1 if fine else self.pool)
        hidden = conv2d(pooled, self.first.weight, self.first.bias, dilation=self.pool if fine else 1)
        outputs: Tensor = self.rest(hidden)
        return outputs


class Network(nn.Module):
    def __init__(self, shape: Shape, classes: int, regressors: int) -> None:
        super().__init__()
        plan = _PLANS.get(shape.trunk, _ON_A_PRETRAINED_TRUNK)
        self._pool, self.span = plan.last_pool, plan.last_pool * plan.cells
        """A window's side, in cells of the trunk's map."""
        self.trunk: nn.Module
        if plan.convolutions:
            self.trunk, self.step, self.window = _convolutions(plan, shape)
            width = plan.convolutions[-1].width // shape.narrowing
        else:
            self.trunk = stages = Stages(shape.trunk, tuned=shape.stages, most=shape.layer)
            self.step, self.window, width = stages.stride, self.span * stages.stride, stages.widths[-1]

        def head(hidden: tuple[int, ...], outputs: int, dropout: float) -> Head:
            return Head([width, *(each // shape.narrowing for each in hidden), outputs], plan, dropout)

        self.classifier = head(plan.dense, classes, shape.dropout)
        self.regressor = head(_REGRESSOR, 4 * regressors, 0) if regressors else None

    def maps(self, pixels: Tensor, margin: int = 0) -> Tensor:
        """Return the trunk's map, with a `margin` of empty cells, so that windows can overhang the edge."""
        short = (0, max(self.window - pixels.shape[3], 0), 0, max(self.window - pixels.shape[2], 0))
        maps = self.trunk(pad(pixels.to(self.classifier.first.weight.device), short))
        return pad(maps, (margin,) * 4)

    def windows(self, outputs: Tensor, margin: int = 0, *, fine: bool = True) -> Boxes:
        """Return the pixels that each place of a head's outputs stands for, row by row."""
        rows, columns = np.indices(outputs.shape[2:]).reshape(2, -1) * (1 if fine else self._pool)
        corners = (np.stack([columns, rows], 1) - margin) * float(self.step)
        return np.hstack([corners, corners + self.window])


def _convolutions(plan: _Plan, shape: Shape) -> tuple[nn.Sequential, int, int]:
    """Return the layers, the pixels from cell to cell, and the side of a window."""
    layers, width, step, field = nn.Sequential(), 3, 1, 1
    for each in plan.convolutions:
        padding = int(shape.padded and each.kernel == 3)
        layer = nn.Conv2d(width, each.width // shape.narrowing, each.kernel, each.stride, padding)
        nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
        layers.extend([layer, nn.ReLU(), *([nn.MaxPool2d(each.pool)] if each.pool > 1 else [])])
        field += (each.kernel - 1 - 2 * padding + (each.pool - 1) * each.stride) * step
        width, step = layer.out_channels, step * each.stride * each.pool
    to_channels_last(layers)
    return layers, step, field + (plan.last_pool * plan.cells - 1) * step
