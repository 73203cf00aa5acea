"""For the Pixel baseline: a picture as the grid of a ResNet's features, in place of its objects."""

import io
from collections.abc import Sequence
from functools import cached_property
from itertools import product
from weakref import WeakKeyDictionary

import torch
from PIL import Image
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from talewright.drawing.render import render_scene
from talewright.papers.aesop.numbering import VALUES, Numbering, Placed, Seen
from talewright.papers.aesop.panels import Board, Window
from talewright.research.layers.resnet import ResNetBackbone
from talewright.research.layers.vocabulary import EOS, MASK, UNK
from talewright.runtime.extras import require_models
from talewright.runtime.progress import track

_COLUMNS, _ROWS, _CELL = 6, 3, 32
_PLACES = [
    Placed(UNK, values=(column / _COLUMNS, row / _ROWS, *[0.0] * (VALUES - 2)))
    for row, column in product(range(_ROWS), range(_COLUMNS))
]


class Pixels:
    """The trunk is not trained, so each picture is drawn and looked at once."""

    def __init__(self, trunk: str) -> None:
        require_models("The method pixel", ("resvg_py",))
        self._name = trunk
        self._known: WeakKeyDictionary[Board, Tensor] = WeakKeyDictionary()

    @cached_property
    def trunk(self) -> ResNetBackbone:
        return ResNetBackbone.load(self._name)

    def look_at(self, boards: Sequence[Board]) -> None:
        for board in track("Looking at the pictures", boards):
            self._cells(board)

    def in_place_of_objects(
        self, windows: Sequence[Window], seen: Sequence[Seen], numbering: Numbering
    ) -> tuple[list[Seen], Tensor]:
        """Return the windows with a cell's position for each object, and the cells' features."""
        changed, rows = [], []
        for window, each in zip(windows, seen, strict=True):
            placed, panels, cells = [], [], []
            for distance, page, _, picture in numbering.visible(window):
                shown = [*(_PLACES if picture else [Placed(MASK)]), Placed(EOS)]
                grid = self._cells(window.board)[page] if picture else torch.zeros(1, self.trunk.width)
                placed += shown
                panels += [distance] * len(shown)
                cells += [grid.float(), torch.zeros(1, self.trunk.width)]
            changed.append(each._replace(objects=placed, object_panels=panels))
            rows.append(torch.cat(cells))
        return changed, pad_sequence(rows, batch_first=True)

    def _cells(self, board: Board) -> Tensor:
        """Return (pages, cells, features)."""
        if board not in self._known:
            book = board.book()
            drawings = (render_scene(each.scene, book.story.cast, book.assets) for each in book.story.pages)
            self._known[board] = self.trunk.features(list(map(_rastered, drawings))).flatten(2).mT.half()
        return self._known[board]


def _rastered(drawing: str) -> Image.Image:
    import resvg_py

    png = resvg_py.svg_to_bytes(svg_string=drawing, width=_COLUMNS * _CELL, skip_system_fonts=True)
    return Image.open(io.BytesIO(png)).resize((_COLUMNS * _CELL, _ROWS * _CELL))
