"""Pixels of a drawing, as resvg sees it."""

import io

import numpy as np
import resvg_py
from PIL import Image

from talewright.drawing.svg import at, svg_document


def pixels(svg: str, width: int | None = None) -> np.ndarray:
    png = resvg_py.svg_to_bytes(svg_string=svg, width=width, skip_system_fonts=True)
    return np.asarray(Image.open(io.BytesIO(bytes(png))).convert("RGBA")).astype(int)


def sprite_pixels(svg: str, side: int = 360) -> np.ndarray:
    """Draw a sprite with its origin 10 pixels above the middle of the bottom edge."""
    return pixels(svg_document(at(side / 2, side - 10, svg), side, side))
