"""What the sets of pictures have in common: a picture or a box of one, and the parts of a published set."""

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


@dataclass(frozen=True)
class Picture:
    file: Path
    box: Box | None = None
    content: bytes | None = field(default=None, repr=False)
    """That of the file, if it is in hand already."""

    @cached_property
    def name(self) -> str:
        """Follows from the file's contents, so a copy under another name is known for the same."""
        with suppress(OSError), self.file.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
        return str(self.file)

    def load(self, enough: int) -> Image.Image:
        """Return it upright in RGB. `enough` is the pixels needed along its longer side."""
        if self.box is None:
            return self._photo(enough).on_white()
        left, top, right, bottom = map(round, self.box)
        return self._photo(None).on_white().crop((left, top, max(right, left + 1), max(bottom, top + 1)))

    @cached_property
    def size(self) -> tuple[int, int]:
        """The whole file's width and height, upright. Boxes are in these pixels."""
        return self._photo(32).full_size

    def _photo(self, enough: int | None) -> Photo:
        if self.content is None:
            return read_photo(self.file, enough)
        return decode_photo(io.BytesIO(self.content), self.file, enough)


def drop_unreadable(examples: Sequence[Example], picture: Callable[[Example], Picture]) -> list[Example]:
    """Leave out the examples whose pictures are missing or damaged, and say which those are."""
    files = dict.fromkeys(picture(each).file for each in examples)
    with progress("Opening the pictures", len(files)) as advance:

        def opens(file: Path) -> Path:
            advance(1)
            read_photo(file, 32)
            return file

        sound = set(read_each(opens, files))
    return [each for each in examples if picture(each).file in sound]


_LONGEST = 4
"""Times a view's size. A strip of a picture would otherwise be scaled to any length."""


def mean_side(picture: Picture) -> float:
    """Return the side of a square of the same area, so that a size costs the same whatever the shape."""
    return math.sqrt(math.prod(picture.size))


def load_scaled(picture: Picture, size: float) -> Image.Image:
    return resize_to_area(picture.load(math.ceil(max(picture.size) * size / mean_side(picture))), size)


def resize_to_area(image: Image.Image, size: float) -> Image.Image:
    factor = min(size / math.sqrt(image.width * image.height), _LONGEST * size / max(image.size))
    width, height = (max(round(side * factor), 1) for side in image.size)
    return image.resize((width, height), Image.Resampling.BILINEAR)


def box_scale(picture: Picture, view: Image.Image) -> Floats:
    """Return what to multiply the file's boxes by, for those of the view."""
    return np.tile(np.divide(view.size, picture.size), 2)


class LabelledImage(NamedTuple):
    picture: Picture
    label: str
