"""A real thing lifted out of a photo: from its name to a box, to a mask, to a figure."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from talewright.errors import StoryError, warn
from talewright.files.photos import read_photo
from talewright.runtime.extras import require_models
from talewright.story.phrases import count_phrase, join_with_and
from talewright.vision.boxes import Box, Detection, box_areas, stack_boxes
from talewright.vision.cutout.figure import SHARPEST, Figure, around
from talewright.vision.cutout.ops import Array, contours_with_holes, fill_contours
from talewright.vision.cutout.outlining import Outliner
from talewright.vision.labels import SCORE_THRESHOLD, match_labels
from talewright.vision.methods import load_detector
from talewright.vision.pictures import Picture

_SURROUND = 0.2
_SPECK = 0.02
_SMALLEST = 4
# Its owner has said that it is there, so less will do than for `see`. This is DETR's own 0.5.
_LEAST_PRETRAINED = 0.1
_BY_BOX = "Or give its place, as --box LEFT,TOP,RIGHT,BOTTOM in pixels."


def box_of(picture: Picture, thing: str, model: str | None) -> Box:
    if not thing.strip():
        raise StoryError('--thing is empty. Name what to cut out, as in "--thing teddy".')
    read_photo(picture.file, 32)  # A faulty photo is refused before a model is fetched.
    require_models("Finding a thing in a photo")
    from talewright.vision.detr import Detr

    detector = load_detector("default", model)
    meant, found = match_labels(thing, detector.labels), detector.find(picture)
    least = _LEAST_PRETRAINED if isinstance(detector, Detr) else SCORE_THRESHOLD
    if own := [each for each in found if each.label in meant and each.score >= least]:
        return _clearest(own).box
    seen = list(dict.fromkeys(each.label for each in found if each.score >= SCORE_THRESHOLD))
    cause = f'Found no "{thing}" in {picture.file}' if meant else f'The model does not know "{thing}"'
    remedy = f"It sees {join_with_and(seen)}: name one of those" if seen else "It sees nothing that it knows"
    raise StoryError(f"{cause}. {remedy}. {_BY_BOX}")


def _clearest(found: Sequence[Detection]) -> Detection:
    """A scrap of a thing in the background often scores best, so of the likely ones size counts too."""
    likely = [each for each in found if each.score >= SCORE_THRESHOLD]
    if not likely:
        warn(f"It is not sure that this is {count_phrase(found[0].label, 1)}. Look at the cut-out first.")
        return found[0]
    best, *others = sorted(
        likely, key=lambda each: -each.score * math.sqrt(box_areas(stack_boxes([each]))[0])
    )
    if others:
        boxes = join_with_and([",".join(f"{edge:.0f}" for edge in each.box) for each in others[:5]])
        warn(
            f"Of {count_phrase(best.label, len(likely))}, the clearest is taken. Give --box for another: {boxes}."
        )
    return best


def checked_box(picture: Picture, given: Sequence[float]) -> Box:
    if len(given) != 4 or not all(map(math.isfinite, given)):
        raise StoryError("A box is four numbers. Give LEFT,TOP,RIGHT,BOTTOM in pixels.")
    width, height = picture.size
    left, top, right, bottom = np.clip(given, 0, (width, height) * 2).tolist()
    if min(right - left, bottom - top) < _SMALLEST:
        raise StoryError(
            f"The box is empty, tiny or off {picture.file}, which is {width} x {height}. "
            "Give LEFT,TOP,RIGHT,BOTTOM in pixels, counted from the top left corner."
        )
    return left, top, right, bottom


def close_up(picture: Picture, box: Box) -> tuple[Array, Box, Box]:
    """Return the box's pixels with some surround, the box in those, and their place in the file."""
    corners = np.reshape(box, (2, 2))
    reach = _SURROUND * (corners[1] - corners[0]) * [[-1], [1]]
    place = (corners + reach).clip(0, picture.size).round()
    factor = SHARPEST / (corners[1] - corners[0]).max()
    whole = picture.load(math.ceil(max(picture.size) * factor))
    width, height = np.maximum((place[1] - place[0]) * factor, 1).round().astype(int).tolist()
    part = whole.resize((width, height), box=tuple((place * whole.size / picture.size).ravel().tolist()))
    inside = (corners - place[0]) * factor
    return np.asarray(part), tuple(inside.ravel().tolist()), tuple(place.ravel().tolist())


def mask_of(pixels: Array, box: Box, outliner: Outliner) -> Array:
    """Return the thing's mask, without specks or pinholes."""
    parts = contours_with_holes(outliner(pixels, box))
    speck = _SPECK * max((cv2.contourArea(outline) for outline, _ in parts), default=0)
    kept = [each for outline, holes in parts for each in (outline, *holes) if cv2.contourArea(each) > speck]
    return fill_contours(kept, pixels.shape)


def lifted(picture: Picture, box: Box, outliner: Outliner) -> Figure:
    pixels, inside, _ = close_up(picture, box)
    if not (mask := mask_of(pixels, inside, outliner)).any():
        raise StoryError(
            f"Nothing stands out in that part of {picture.file}. Give a --box that fits closely."
        )
    window = around(mask)
    return Figure(mask, window, pixels[window])
