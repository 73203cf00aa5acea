"""The network. Maps are (pictures, rows, columns, width) throughout."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, interpolate, pad, scaled_dot_product_attention

from talewright.papers.swin.settings import SwinShape
from talewright.papers.swin.windows import windows_of

_START_SPREAD = 0.02


class Block(nn.Module):
    def __init__(self, shape: SwinShape, stage: int, shifted: bool, drop_path: float) -> None:
        super().__init__()
        width, self.heads = shape.widths[stage], shape.heads[stage]
        self.window = shape.window if shape.attention == "window" else None
        self.shifted, self.drop_path = shifted and shape.shift, drop_path
        self.before_attention = nn.LayerNorm(width, shape.epsilon)
        self.ask = nn.Linear(width, 3 * width)
        """Gives queries, keys and values."""
        self.biases = None
        if shape.positions in ("relative", "both"):
            self.biases = nn.Parameter(_START_SPREAD * torch.randn((2 * shape.window - 1) ** 2, self.heads))
        self.mix = nn.Linear(width, width)
        self.before_layers = nn.LayerNorm(width, shape.epsilon)
        self.widen = nn.Linear(width, int(shape.widening * width))
        self.narrow = nn.Linear(self.widen.out_features, width)

    def forward(self, maps: Tensor) -> Tensor:
        maps = maps + self._sometimes(self.mix(self._attended(self.before_attention(maps))))
        return maps + self._sometimes(self.narrow(gelu(self.widen(self.before_layers(maps)))))

    def _attended(self, maps: Tensor) -> Tensor:
        pictures, rows, columns, width = maps.shape
        tokens = maps.flatten(1, 2)
        if self.window is None:
            return self._attend(tokens, None).view_as(maps)
        windows = windows_of(rows, columns, self.window, self.shifted, maps.device)
        if len(windows.places) > rows * columns:
            tokens = pad(tokens, (0, 0, 0, 1))
        bias = None if self.biases is None else self.biases.T[None, :, windows.offsets].contiguous()
        if windows.mask is not None:
            bias = (windows.mask if bias is None else windows.mask + bias).repeat(pictures, 1, 1, 1)
        grouped = tokens.index_select(1, windows.places).view(pictures * windows.count, -1, width)
        attended = self._attend(grouped, bias).view(pictures, -1, width)
        return attended.index_select(1, windows.back).view(maps.shape)

    def _attend(self, groups: Tensor, bias: Tensor | None) -> Tensor:
        queries, keys, values = self.ask(groups).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        return scaled_dot_product_attention(queries, keys, values, bias).transpose(1, 2).flatten(2)

    def _sometimes(self, change: Tensor) -> Tensor:
        """Drop path: each picture skips the branch by a chance of its own."""
        if not (self.training and self.drop_path):
            return change
        return change * nn.functional.dropout(change.new_ones(len(change), 1, 1, 1), self.drop_path)


class Merging(nn.Module):
    """Makes one token of each two by two."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(4 * width)
        self.reduce = nn.Linear(4 * width, 2 * width, bias=False)

    def forward(self, maps: Tensor) -> Tensor:
        even = pad(maps, (0, 0, 0, maps.shape[2] % 2, 0, maps.shape[1] % 2))
        # Column by column, which is the order that the published weights expect.
        fours = (
            even.reshape(len(even), -1, 2, even.shape[2] // 2, 2, even.shape[3])
            .permute(0, 1, 3, 4, 2, 5)
            .flatten(3)
        )
        merged: Tensor = self.reduce(self.norm(fours))
        return merged


class Embedding(nn.Module):
    def __init__(self, shape: SwinShape) -> None:
        super().__init__()
        self.patch = shape.patch
        self.project = nn.Conv2d(3, shape.width, shape.patch, shape.patch)
        self.norm = nn.LayerNorm(shape.width)
        self.places = None
        if shape.positions in ("absolute", "both"):
            side = max(shape.side // shape.patch, 1)
            self.places = nn.Parameter(_START_SPREAD * torch.randn(1, side, side, shape.width))

    def forward(self, pixels: Tensor) -> Tensor:
        whole = pad(pixels, (0, -pixels.shape[3] % self.patch, 0, -pixels.shape[2] % self.patch))
        maps: Tensor = self.norm(self.project(whole).permute(0, 2, 3, 1))
        if self.places is None:
            return maps
        places = interpolate(self.places.permute(0, 3, 1, 2), maps.shape[1:3], mode="bicubic")
        return maps + places.permute(0, 2, 3, 1)


class Stage(nn.Module):
    def __init__(self, shape: SwinShape, number: int) -> None:
        super().__init__()
        chances = torch.linspace(0, shape.drop_path, sum(shape.depths), device="cpu").tolist()
        first = sum(shape.depths[:number])
        self.entry = Merging(shape.widths[number - 1]) if number else Embedding(shape)
        self.blocks = nn.Sequential(
            *(Block(shape, number, at % 2 == 1, chances[first + at]) for at in range(shape.depths[number]))
        )

    def forward(self, maps: Tensor) -> Tensor:
        result: Tensor = self.blocks(self.entry(maps))
        return result


class Swin(nn.Module):
    """Takes (pictures, 3, height, width) of any height and width, normalised as for ImageNet."""

    def __init__(self, shape: SwinShape, classes: int) -> None:
        super().__init__()
        self.shape, self.width = shape, shape.widths[-1]
        self.stages = nn.Sequential(*(Stage(shape, number) for number in range(len(shape.depths))))
        self.norm = nn.LayerNorm(self.width, shape.epsilon)
        self.head = nn.Linear(self.width, classes) if classes else nn.Identity()
        for layer in self.modules():
            if isinstance(layer, nn.Linear):
                nn.init.normal_(layer.weight, std=_START_SPREAD)
                if layer.bias is not None:
                    nn.init.zeros_(layer.bias)

    def pyramid(self, pixels: Tensor) -> Iterator[Tensor]:
        """Yield each stage's map as (pictures, width, rows, columns), at strides of 4, 8, 16 and 32."""
        maps = pixels
        for stage in self.stages:
            maps = stage(maps)
            yield maps.permute(0, 3, 1, 2)

    def features(self, pixels: Tensor) -> Tensor:
        """Return the mean of the last map, (pictures, width)."""
        means: Tensor = self.norm(self.stages(pixels)).mean((1, 2))
        return means

    def forward(self, pixels: Tensor) -> Tensor:
        logits: Tensor = self.head(self.features(pixels))
        return logits
