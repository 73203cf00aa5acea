"""Finds the sheet in a photo, and estimates its illumination: its colour with nothing drawn on it."""

from dataclasses import dataclass

import cv2
import numpy as np

from talewright.vision.cutout import ops
from talewright.vision.cutout.ops import Array

_DOWNSCALE = 4
# Steps in log brightness and log colour, across two downscaled pixels, that light alone can explain.
_MAX_BRIGHTNESS_STEP = 0.07
_MAX_TINT_STEP = 0.035
_COLOUR_TOLERANCE = 0.04
_MAX_SHADOW_TINT = 0.2
_DEEPEST_SHADOW = np.log(0.3)
_LOG = np.log(np.arange(256, dtype=np.float32) + 8)


@dataclass(frozen=True)
class Paper:
    sheet: Array
    """A mask of the sheet."""
    light: Array
    """The colour of bare paper at each pixel."""
    bare: Array
    """A smaller mask of where the paper is not painted, though thin lines may cross it."""


@dataclass(frozen=True)
class _Patch:
    """A region of the photo with no sharp edge in it."""

    mask: Array
    area: float
    """As a share of the photo."""
    colour: Array
    """Mean log of red, green and blue."""


def find_paper(photo: Array) -> Paper | None:
    """Find the bare paper, and interpolate its colour under the drawing. None if no paper shows."""
    # Closing removes ruling and pencil lines.
    small = ops.morph_close(ops.rescale(photo, 1 / _DOWNSCALE), ops.square_kernel(3))
    logs = cv2.LUT(small, _LOG)
    patches = _smooth_patches(logs)
    if not patches:
        return None
    main = max(patches, key=_paper_score)
    bare = _add_shadows(main, patches)
    sheet = ops.fill_contours([ops.convex_hull(bare)], bare.shape)
    bare = _add_enclosed_paper(
        bare, [patch for patch in patches if ops.coverage(sheet, patch.mask) > 0.9], logs
    )
    # In an ordinary photo a sky or a wall may pass for paper, but it does not go all round.
    rim = cv2.subtract(sheet, cv2.erode(sheet, ops.square_kernel(17), borderValue=0))
    if (
        ops.coverage(bare, rim) < 0.55
        or cv2.countNonZero(sheet) < 0.1 * sheet.size
        or main.colour.max() < _LOG[50]
    ):
        return None
    return Paper(
        ops.threshold(ops.resize(sheet, photo.shape), 250),
        _upsample_light(_inpaint(small, bare), photo),
        bare,
    )


def _smooth_patches(logs: Array) -> list[_Patch]:
    red, green, blue = cv2.split(cv2.blur(logs, (2, 2)))
    brightness, warmth, greenness = (
        cv2.morphologyEx(plane, cv2.MORPH_GRADIENT, ops.square_kernel(3))
        for plane in (green, red - blue, green - (red + blue) / 2)
    )
    # A shadow's edge changes the tint a little, in step with the brightness. A grainy photo has more of both.
    step = np.clip(
        2.5 * np.quantile(brightness[::4, ::4], 0.3), _MAX_BRIGHTNESS_STEP, 2 * _MAX_BRIGHTNESS_STEP
    )
    tint = np.clip(3.5 * np.quantile(warmth[::4, ::4], 0.3), _MAX_TINT_STEP, 3 * _MAX_TINT_STEP)
    smooth = (brightness < step) & (np.maximum(warmth, greenness) < tint)
    _, labels = cv2.connectedComponents(smooth.astype(np.uint8), connectivity=4)
    areas = np.bincount(labels.ravel()) / labels.size
    patches = []
    for label in np.argsort(-areas, kind="stable")[:40]:
        if label and areas[label] > 0.002:
            mask = (labels == label).astype(np.uint8) * 255
            patches.append(_Patch(mask, areas[label], np.array(cv2.mean(logs, mask)[:3])))
    return patches


def _paper_score(patch: _Patch) -> float:
    """Score a patch as paper, which is pale in every channel and surrounds the drawing."""
    return float(
        np.log(cv2.contourArea(ops.convex_hull(patch.mask)) * patch.area + 1e-9) / 2 + 3 * patch.colour.min()
    )


def _add_shadows(main: _Patch, patches: list[_Patch]) -> Array:
    """Add paper that a hard shadow has cut off. Unlike grey paint, a shadow comes in from outside."""
    bare = main.mask
    for patch in patches:
        shift = patch.colour - main.colour
        if patch is main or np.ptp(shift) > _MAX_SHADOW_TINT or shift.mean() < _DEEPEST_SHADOW:
            continue
        if patch.area < 0.005:
            break
        within = cv2.erode(
            ops.fill_contours([ops.convex_hull(bare)], bare.shape), ops.square_kernel(7), borderValue=0
        )
        border = cv2.polylines(np.zeros_like(bare), [ops.convex_hull(patch.mask)], True, 255)
        if ops.coverage(within, border) < 0.88 or _is_sheet(patch, shift):
            bare = bare | patch.mask
    return bare


def _is_sheet(patch: _Patch, shift: Array) -> bool:
    """Recognise a sheet that lies on a table paler than itself."""
    corners = ops.convex_hull(patch.mask)
    corners = cv2.approxPolyDP(corners, 0.01 * cv2.arcLength(corners, True), True)
    return len(corners) == 4 and cv2.contourArea(corners) > 0.3 * patch.mask.size and shift.mean() > -0.25


def _add_enclosed_paper(bare: Array, patches: list[_Patch], logs: Array) -> Array:
    """Add paper that the drawing encloses: it is as pale as the paper around it, or as a shadow nearby."""
    expected = cv2.inRange(
        cv2.absdiff(logs, _inpaint(logs, bare)), np.zeros(3), np.full(3, _COLOUR_TOLERANCE)
    )
    found = bare
    for patch in patches:
        nearby = cv2.min(cv2.dilate(patch.mask, ops.square_kernel(61)), bare)
        alike = cv2.inRange(logs, patch.colour - _COLOUR_TOLERANCE, patch.colour + _COLOUR_TOLERANCE)
        if ops.coverage(expected, patch.mask) > 0.35 or ops.coverage(alike, nearby) > 0.2:
            found = found | patch.mask
    return found


def _inpaint(picture: Array, known: Array) -> Array:
    """Fill the unknown pixels smoothly, from an image pyramid of the known ones."""
    weight = cv2.merge([(known > 0).astype(np.float32)] * 3)
    levels = [(picture * weight, weight)]
    while max(levels[-1][1].shape[:2]) > 2:
        levels.append((cv2.pyrDown(levels[-1][0]), cv2.pyrDown(levels[-1][1])))
    total, weight = levels.pop()
    guess = total / np.maximum(weight, 1e-9)
    for total, weight in reversed(levels):
        coarse = cv2.pyrUp(guess, dstsize=weight.shape[1::-1])
        guess = (total + 0.01 * coarse) / (weight + 0.01)
    return np.asarray(guess, np.float32)


def _upsample_light(coarse_light: Array, photo: Array) -> Array:
    """Upsample the illumination, with the edges of shadows where the photo has them.

    Closing the photo keeps a step and drops a line, but also keeps paint. So it is trusted only within the
    range of the paper nearby.
    """
    coarse_light = cv2.convertScaleAbs(coarse_light)
    dimmest, brightest = (
        ops.resize(limit(coarse_light, ops.square_kernel(9)), photo.shape)
        for limit in (cv2.erode, cv2.dilate)
    )
    unlined = cv2.erode(cv2.dilate(cv2.blur(photo, (3, 3)), ops.square_kernel(13)), ops.square_kernel(17))
    light_range = cv2.subtract(brightest, dimmest)
    # The palest channel decides for all three, or pink paint beside a shadow would pass for shaded paper.
    lit = ops.max_channel(ops.divide(cv2.subtract(unlined, dimmest), light_range))
    return cv2.add(dimmest, ops.multiply(light_range, lit))
