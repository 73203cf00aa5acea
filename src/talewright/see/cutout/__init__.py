"""A photo of a drawing on paper becomes a figure with a see-through surround.

The steps, a module each: find the sheet and its light (paper), take away what is printed on it (ruling,
lines), find the drawing's marks (ink), join them into a shape (silhouette, holes), and write it (svg).
"""

import os
from pathlib import Path

from talewright.errors import StoryError
from talewright.files.photos import read_photo
from talewright.see.cutout.figure import NoDrawing, find_figure
from talewright.see.cutout.pixels import WORKING_SIZE
from talewright.see.cutout.svg import figure_svg


def cutout(picture: str | os.PathLike[str]) -> str:
    """Cut the drawing out of a photo or scan, and return it as a self-contained SVG document."""
    return cut_out(Path(picture)).decode("utf-8")


def cut_out(path: Path) -> bytes:
    """Return the cut-out as the contents of a book's asset."""
    photo = read_photo(path, enough=WORKING_SIZE * 3 // 2)
    try:
        return figure_svg(find_figure(photo)).encode("utf-8")
    except NoDrawing as cause:
        raise StoryError(
            f"Found no drawing in {path}: {cause}. Photograph a drawing on white or pale paper from above, "
            "with some paper showing all round it. Go over very faint pencil with a pen."
        ) from None
