"""A figure as an SVG document: its colours as a JPEG, clipped by a smooth outline."""

import base64
import hashlib

import cv2
import numpy as np

from talewright.vision.cutout.figure import Figure
from talewright.vision.cutout.ops import Array, disc_kernel, morph_open, square_kernel

_MIN_LINE_WIDTH = 0.012
"""Of the figure's size. A thinner line keeps a sliver of paper on each side, so that it shows at night."""
_TOLERANCE = 0.45


def figure_svg(figure: Figure) -> str:
    mask = figure.mask[figure.window]
    height, width = mask.shape
    margin = int(_MIN_LINE_WIDTH * max(mask.shape)) + 4
    edges = _smooth_contours(_widen_thin_lines(np.pad(mask, margin), max(mask.shape)))
    points = np.concatenate(edges)
    corner = np.floor(points.min(axis=0))
    right, bottom = np.ceil(points.max(axis=0) - corner).astype(int)
    left, top = (margin - corner).astype(int)
    path = "".join("M" + " ".join(f"{n:g}" for n in (edge - corner).round(1).flat) + "Z" for edge in edges)
    colours = cv2.cvtColor(figure.colours, cv2.COLOR_RGB2BGR)
    jpeg = cv2.imencode(".jpg", colours, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
    # Named after its content, so that several cut-outs can share one document.
    name = "cut-" + hashlib.sha256(path.encode("ascii")).hexdigest()[:8]
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'width="{right}" height="{bottom}" viewBox="0 0 {right} {bottom}">\n'
        f'<clipPath id="{name}"><path clip-rule="evenodd" d="{path}"/></clipPath>\n'
        f'<g clip-path="url(#{name})">\n<rect width="{right}" height="{bottom}" fill="#fff"/>\n'
        f'<image x="{left}" y="{top}" width="{width}" height="{height}" preserveAspectRatio="none" '
        f'xlink:href="data:image/jpeg;base64,{base64.b64encode(jpeg).decode("ascii")}"/>\n</g>\n</svg>\n'
    )


def _widen_thin_lines(mask: Array, size: int) -> Array:
    min_width = int(_MIN_LINE_WIDTH * size) | 1
    lines = cv2.subtract(
        mask, cv2.dilate(morph_open(mask, square_kernel(min_width)), square_kernel(min_width + 2))
    )
    return np.asarray(mask | cv2.dilate(lines, disc_kernel(max(min_width / 3, 2))))


def _smooth_contours(mask: Array) -> list[Array]:
    """Trace the mask, and smooth the pixel steps out of each contour."""
    edges = []
    for contour in cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        radius = min(6, len(contour) // 8)
        looped = np.pad(contour[:, 0].astype(np.float32), ((radius, radius), (0, 0)), mode="wrap")
        smooth = cv2.GaussianBlur(looped, (1, 2 * radius + 1), 0)[radius : len(looped) - radius]
        edges.append(cv2.approxPolyDP(smooth + 0.5, _TOLERANCE, True)[:, 0].astype(float))
    return edges
