"""Converts flat SVG drawings to line art for colouring pages."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from xml.etree import ElementTree

from talewright.drawing.colours import brightness
from talewright.drawing.svg import path, without_outline

INK = "#26232b"
PAPER = "#ffffff"

# A dark shape is an eye or a nose, and stays dark, if it is under this share of its figure's size.
_MAX_DOT_BRIGHTNESS, _MAX_DOT_SIZE = 0.3, 0.11
# In scene units. A thinner stroke has no room inside to colour, and is drawn as one line.
_MIN_OUTLINED_STROKE = 4.2
_INHERITED = ("fill", "stroke", "stroke-width", "stroke-linecap", "fill-rule")
_OPACITIES = ("opacity", "fill-opacity", "stroke-opacity")
_GEOMETRY = ("d", "x", "y", "width", "height", "cx", "cy", "r", "rx", "ry", "points", "x1", "y1", "x2", "y2")


@lru_cache(maxsize=256)
def line_art(svg: str, pen: float, scale: float = 1, size: float = 0) -> str:
    """Redraw shapes in white with an even dark outline, leaving out shading and texture.

    Args:
        pen: the outline's width on the page.
        scale: how much the drawing will be enlarged there.
        size: a figure's longer side, used to tell its eyes from larger dark patches; 0 for a background.
    """
    root = ElementTree.fromstring(f"<g>{svg}</g>")
    body = _redraw(root, {"fill": "#000000"}, scale, pen, max(size * _MAX_DOT_SIZE, 9) * scale if size else 0)
    return f'<g fill="{PAPER}" stroke="{INK}" stroke-linejoin="round" stroke-linecap="round">{body}</g>'


def _redraw(
    element: ElementTree.Element, style: dict[str, str], scale: float, pen: float, max_dot: float
) -> str:
    if element.tag in ("defs", "clipPath") or any(name in element.attrib for name in _OPACITIES):
        return ""
    style = style | {name: element.attrib[name] for name in _INHERITED if name in element.attrib}
    transform = element.get("transform", "")
    scale *= _scale_of(transform)
    if element.tag == "g":
        body = "".join(_redraw(child, style, scale, pen, max_dot) for child in element)
    else:
        body = "".join(_outline(element, style, scale, pen, max_dot))
    return f'<g transform="{transform}">{body}</g>' if transform and body else body


def _outline(
    element: ElementTree.Element, style: dict[str, str], scale: float, pen: float, max_dot: float
) -> Iterator[str]:
    geometry = " ".join(f'{name}="{element.attrib[name]}"' for name in _GEOMETRY if name in element.attrib)
    rule = ' fill-rule="evenodd"' if style.get("fill-rule") == "evenodd" else ""

    def shape(width: float, paint: str = "") -> str:
        return f'<{element.tag} {geometry}{rule} stroke-width="{width / scale:.3g}"{paint}/>'

    filled = style["fill"] != "none"
    stroke = float(style.get("stroke-width", 1)) * scale if style.get("stroke", "none") != "none" else 0
    unfilled = "" if filled else ' fill="none"'
    if stroke >= _MIN_OUTLINED_STROKE:
        # A limb or a pole is one thick stroke: outline it by laying white on a wider dark one.
        cap = f' stroke-linecap="{style.get("stroke-linecap", "butt")}"'
        yield shape(stroke + pen, unfilled + cap)
        yield shape(stroke - pen, f'{unfilled}{cap} stroke="{PAPER}"')
    elif not filled:
        yield shape(pen, unfilled) if stroke else ""
    elif element.get("stroke") == "none":
        yield shape(pen, f' stroke="{PAPER}"')
    elif not max_dot or not style["fill"].startswith("#"):
        yield shape(pen)
    else:
        level, pieces = brightness(style["fill"]), _subpaths(element.tag, geometry)
        dots = [outline for outline, side in pieces if level < _MAX_DOT_BRIGHTNESS and side * scale < max_dot]
        if len(dots) == len(pieces):
            yield shape(0, f' fill="{INK}"')
        elif max(side for _, side in pieces) * scale < pen * 2.6:
            # An outline would fill so small a shape. If it is white, it is the glint in an eye.
            yield shape(0 if level > 0.9 else pen / 2)
        else:
            # One path often holds both the eyes and the hooves.
            yield shape(pen) + (without_outline(path("".join(dots), INK)) if dots else "")


@lru_cache(maxsize=4096)
def _subpaths(tag: str, geometry: str) -> list[tuple[str, float]]:
    """Return each separate outline of a shape, with its longer side."""
    from fontTools.pens.boundsPen import ControlBoundsPen  # type: ignore[import-untyped]
    from fontTools.pens.recordingPen import RecordingPen  # type: ignore[import-untyped]
    from fontTools.pens.svgPathPen import SVGPathPen  # type: ignore[import-untyped]
    from fontTools.svgLib.path import SVGPath  # type: ignore[import-untyped]

    recording = RecordingPen()
    SVGPath.fromstring(f"<{tag} {geometry}/>").draw(recording)
    pieces = []
    bounds, outline = ControlBoundsPen(None), SVGPathPen(None, ntos="{:.2f}".format)
    for command, points in recording.value:
        getattr(bounds, command)(*points)
        getattr(outline, command)(*points)
        if command in ("closePath", "endPath"):
            left, top, right, bottom = bounds.bounds
            pieces.append((outline.getCommands(), max(right - left, bottom - top)))
            bounds, outline = ControlBoundsPen(None), SVGPathPen(None, ntos="{:.2f}".format)
    return pieces


def _scale_of(transform: str) -> float:
    area = 1.0
    for kind, listed in re.findall(r"(scale|matrix)\(([^)]*)\)", transform):
        values = [float(value) for value in re.findall(r"-?(?:\d+\.?\d*|\.\d+)(?:e-?\d+)?", listed)]
        area *= values[0] * values[-1] if kind == "scale" else values[0] * values[3] - values[1] * values[2]
    return math.sqrt(abs(area)) or 1
