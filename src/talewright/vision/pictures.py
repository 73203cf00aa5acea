"""A photo, or a crop of one, that is decoded on demand, and its resizing for a network."""

import hashlib
import io
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from PIL import Image

from talewright.files.albums import read_each
from talewright.files.photos import Photo, decode_photo, read_photo
from talewright.runtime.progress import progress
from talewright.vision.boxes import Box, Floats

Example = TypeVar("Example")

_MAX_SIDE_RATIO = 4
"""Bounds the longer side in `resize_to_area`, or a thin strip could be scaled to any length."""


@dataclass(frozen=True)
class Picture:
    file: Path
    box: Box | None = None
    """The crop, if any."""
    content: bytes | None = field(default=None, repr=False)
    """The file's bytes, if they have been read already."""

    @cached_property
    def digest(self) -> str:
        """The file's SHA-256, which identifies a photo whatever it is called. If unreadable, its path."""
        with suppress(OSError), self.file.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
        return str(self.file)

    def load(self, min_side: int) -> Image.Image:
        """Return it upright in RGB. A large file may be decoded smaller, down to this longer side."""
        if self.box is None:
            return self._decode(min_side).on_white()
        left, top, right, bottom = map(round, self.box)
        return self._decode(None).on_white().crop((left, top, max(right, left + 1), max(bottom, top + 1)))

    @cached_property
    def size(self) -> tuple[int, int]:
        """The whole file's width and height, upright. Boxes are in these pixels."""
        return self._decode(32).full_size

    def _decode(self, min_side: int | None) -> Photo:
        if self.content is None:
            return read_photo(self.file, min_side)
        return decode_photo(io.BytesIO(self.content), self.file, min_side)


class LabelledImage(NamedTuple):
    picture: Picture
    label: str


def drop_unreadable(examples: Sequence[Example], picture: Callable[[Example], Picture]) -> list[Example]:
    """Leave out the examples whose pictures are missing or damaged, with a warning for each."""
    files = dict.fromkeys(picture(each).file for each in examples)
    with progress("Opening the pictures", len(files)) as advance:

        def check(file: Path) -> Path:
            advance(1)
            read_photo(file, 32)
            return file

        readable = set(read_each(check, files))
    return [each for each in examples if picture(each).file in readable]


def mean_side(picture: Picture) -> float:
    """Return the side of a square of the same area, which measures cost whatever the aspect ratio."""
    return math.sqrt(math.prod(picture.size))


def load_scaled(picture: Picture, size: float) -> Image.Image:
    return resize_to_area(picture.load(math.ceil(max(picture.size) * size / mean_side(picture))), size)


def resize_to_area(image: Image.Image, size: float) -> Image.Image:
    """Resize to the area of a square of side `size`, keeping the aspect ratio."""
    factor = min(size / math.sqrt(image.width * image.height), _MAX_SIDE_RATIO * size / max(image.size))
    width, height = (max(round(side * factor), 1) for side in image.size)
    return image.resize((width, height), Image.Resampling.BILINEAR)


def box_scale(picture: Picture, image: Image.Image) -> Floats:
    """Return the four factors that take a box from the file's pixels to those of its resized image."""
    return np.tile(np.divide(image.size, picture.size), 2)
