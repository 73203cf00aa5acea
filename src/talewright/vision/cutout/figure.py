"""Finds the drawing in a photo of paper: its mask, and its colours with the lighting and ruling removed."""

from dataclasses import dataclass

import cv2
import numpy as np

from talewright.errors import warn
from talewright.files.photos import Photo
from talewright.vision.cutout import ops
from talewright.vision.cutout.ink import choose_drawing, find_ink
from talewright.vision.cutout.ops import Array
from talewright.vision.cutout.paper import find_paper
from talewright.vision.cutout.ruling import find_ruling
from talewright.vision.cutout.silhouette import MARGIN, find_silhouette

Window = tuple[slice, slice]

MAX_FIGURE_SIDE = 900
"""The most pixels kept along a figure's longer side: over 300 to the inch on a printed page."""
_PENCIL_DARKNESS = 110
"""The darkness, of 255, that faint pencil is raised to."""


class NoDrawing(Exception):
    """The photo has no drawing. The message completes "Found no drawing: ..."."""


@dataclass(frozen=True)
class Figure:
    mask: Array
    """Covers the whole photo, at the working size."""
    window: Window
    """The part of the mask that `colours` covers."""
    colours: Array
    """sRGB on white, at its own resolution."""


def find_figure(photo: Photo) -> Figure:
    longer, shorter = sorted(photo.pixels.shape[:2], reverse=True)
    if shorter < 16 or longer > 20 * shorter:
        raise NoDrawing("the picture is too small or too narrow")
    if photo.pixels.shape[2] == 4:
        alpha = cv2.extractChannel(photo.pixels, 3)
        photo = Photo(
            _composite_on_white(cv2.cvtColor(photo.pixels, cv2.COLOR_RGBA2RGB), alpha), photo.profile
        )
        opaque = ops.threshold(ops.to_working_size(alpha), 100)
        if figure := _figure_from_alpha(photo, opaque):
            return figure
    return _figure_from_paper(photo)


def _figure_from_paper(photo: Photo) -> Figure:
    working = ops.to_working_size(photo.pixels)
    paper = find_paper(working)
    if paper is None:
        raise NoDrawing("no paper shows around its subject")
    page = ops.divide(working, paper.light)
    ruling = find_ruling(page, paper.sheet)
    if ruling is not None:
        page = ops.divide(page, ruling)
    ink = choose_drawing(find_ink(page, paper), paper.sheet)
    mask = None if ink is None else _page_silhouette(ink, page)
    if ink is None or mask is None or not mask.any():
        raise NoDrawing("the page looks blank")

    off_sheet = cv2.subtract(mask, cv2.erode(paper.sheet, ops.square_kernel(5), borderValue=0))
    if cv2.countNonZero(off_sheet) > 0.15 * ops.extent(mask):
        warn(
            "The drawing runs off the photo or the sheet, so it may be cut short or joined to a shadow. "
            "For a cleaner figure, leave some paper showing all round it."
        )

    window = bounding_window(mask)
    colours = _crop_original(max(photo.pixels, working, key=len), window, mask.shape)
    colours = ops.divide(colours, ops.resize(paper.light[window], colours.shape))
    if ruling is not None:
        # Paint may hide the ruling, so never lighten a pixel beyond those around it.
        unruled = ops.divide(colours, ops.resize(ruling[window], colours.shape))
        colours = cv2.min(unruled, ops.morph_close(colours, ops.square_kernel(5)))
    ink_alpha = ops.resize(cv2.blur(cv2.dilate(ink[window], ops.square_kernel(3)), (3, 3)), colours.shape)
    colours = _composite_on_white(
        colours, ink_alpha, strength=_pencil_boost(page[window], ink[window], mask[window])
    )
    return Figure(mask, window, Photo(colours, photo.profile).in_srgb())


def _pencil_boost(page: Array, ink: Array, mask: Array) -> float:
    """Return how much to darken a drawing that is only faint grey lines, which would not show in print."""
    if ops.coverage(ink, mask) > 0.25:
        return 1
    strokes = 255 - page[ink > 0]
    if np.quantile(np.ptp(strokes, axis=1), 0.9) > 25:
        return 1
    return float(np.clip(_PENCIL_DARKNESS / max(np.quantile(strokes, 0.9), 1), 1, 2.5))


def _figure_from_alpha(photo: Photo, opaque: Array) -> Figure | None:
    """Use a picture's own transparency as the mask, unless what is opaque is a whole sheet."""
    if not opaque.any():
        raise NoDrawing("the picture is wholly transparent")
    page = ops.resize(photo.pixels, opaque.shape)
    area = cv2.countNonZero(opaque)
    rect_area = np.prod(cv2.minAreaRect(ops.convex_hull(opaque))[1])
    if area > 0.95 * opaque.size or (
        area > 0.95 * rect_area and ops.coverage(ops.threshold(ops.darkness(page), 90), opaque) < 0.6
    ):
        return None
    is_line_art = ops.coverage(ops.morph_open(opaque, ops.square_kernel(21)), opaque) < 0.5
    mask = opaque | _page_silhouette(opaque, page) if is_line_art else opaque
    window = bounding_window(mask)
    return Figure(
        mask, window, Photo(_crop_original(photo.pixels, window, mask.shape), photo.profile).in_srgb()
    )


def _page_silhouette(ink: Array, page: Array) -> Array:
    """Run `find_silhouette` on a padded crop of the ink, and return a mask of the whole page."""
    left, top, width, height = cv2.boundingRect(ink)
    window, size = np.s_[top : top + height, left : left + width], max(width, height)
    margin = int(MARGIN * size) + 4
    marks, colours = (
        cv2.copyMakeBorder(layer[window], margin, margin, margin, margin, cv2.BORDER_CONSTANT)
        for layer in (ink, page)
    )
    mask = np.zeros_like(ink)
    mask[window] = find_silhouette(marks, colours, size)[margin:-margin, margin:-margin]
    return mask


def bounding_window(mask: Array) -> Window:
    left, top, width, height = cv2.boundingRect(mask)
    return np.s_[top : top + height, left : left + width]


def _crop_original(photo: Array, window: Window, working: tuple[int, ...]) -> Array:
    """Crop a window, given at the working size, from the original photo, which may be sharper."""
    rows, columns = window
    scale_x, scale_y = photo.shape[1] / working[1], photo.shape[0] / working[0]
    part = photo[
        int(rows.start * scale_y) : int(np.ceil(rows.stop * scale_y)),
        int(columns.start * scale_x) : int(np.ceil(columns.stop * scale_x)),
    ]
    return ops.rescale(part, min(MAX_FIGURE_SIDE / max(part.shape), 1))


def _composite_on_white(colours: Array, alpha: Array, strength: float = 1) -> Array:
    return cv2.bitwise_not(cv2.convertScaleAbs(ops.multiply(~colours, alpha), alpha=strength))
