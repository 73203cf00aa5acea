"""Functions that return flat SVG shapes, for backdrops and emotion symbols."""

import math
from collections.abc import Iterator
from itertools import pairwise
from random import Random

from talewright.drawing.geometry import Point


def format_number(value: float) -> str:
    return f"{round(value, 1):g}"


def rect(x: float, y: float, width: float, height: float, fill: str, radius: float = 0) -> str:
    corners = f' rx="{radius:g}"' if radius else ""
    size = f'width="{format_number(width)}" height="{format_number(height)}"'
    return f'<rect x="{format_number(x)}" y="{format_number(y)}" {size}{corners} fill="{fill}"/>'


def circle(x: float, y: float, radius: float, fill: str) -> str:
    centre = f'cx="{format_number(x)}" cy="{format_number(y)}"'
    return f'<circle {centre} r="{format_number(radius)}" fill="{fill}"/>'


def ellipse(x: float, y: float, rx: float, ry: float, fill: str) -> str:
    radii = f'rx="{format_number(rx)}" ry="{format_number(ry)}"'
    return f'<ellipse cx="{format_number(x)}" cy="{format_number(y)}" {radii} fill="{fill}"/>'


def path(outline: str, fill: str) -> str:
    return f'<path d="{outline}" fill="{fill}"/>'


def line(outline: str, colour: str, width: float = 2) -> str:
    return (
        f'<path d="{outline}" fill="none" stroke="{colour}" stroke-width="{width:g}" '
        'stroke-linecap="round" stroke-linejoin="round"/>'
    )


def at(x: float, y: float, *parts: str, scale: float = 1, flip: bool = False, rotate: float = 0) -> str:
    """Group shapes, with their origin moved to (x, y), then scaled, flipped and rotated about it."""
    steps = f"translate({format_number(x)} {format_number(y)})"
    if scale != 1 or flip:
        steps += f" scale({-scale if flip else scale:.4g} {scale:.4g})"
    if rotate:
        steps += f" rotate({format_number(rotate)})"
    return f'<g transform="{steps}">{"".join(parts)}</g>'


def faint(opacity: float, *parts: str) -> str:
    """Group shapes with an opacity, as shading or texture. Colouring pages leave such groups out."""
    return f'<g fill-opacity="{opacity:g}" stroke-opacity="{opacity:g}">{"".join(parts)}</g>'


def without_outline(shape: str) -> str:
    """Make a patch that hides what is under it, and that colouring pages give no outline."""
    return shape.replace(" fill=", ' stroke="none" fill=')


def layers(*parts: str) -> str:
    """Stack drawings from back to front."""
    return "".join(parts)


def emissive(code: str) -> str:
    """Return a colour as rgb(), for a light source: `tint` dims only hex codes at night."""
    return "rgb({},{},{})".format(*bytes.fromhex(code[1:]))


def halo(x: float, y: float, radius: float, colour: str, strength: float = 0.12) -> str:
    return faint(strength, *(circle(x, y, radius * share, emissive(colour)) for share in (1, 0.75, 0.52)))


def puff(x: float, y: float, rx: float, ry: float, fill: str, bumps: int = 9) -> str:
    """Draw a scalloped oval: a treetop, a bush, smoke."""
    rng = Random(round(x * 7 + y + rx))
    angles = [(step + rng.uniform(-0.2, 0.2)) * math.tau / bumps for step in range(bumps)]
    points = [(x + rx * math.cos(angle), y + ry * math.sin(angle)) for angle in angles]
    outline = "M{:.0f} {:.0f}".format(*points[0])
    for start, end in pairwise([*points, points[0]]):
        radius = math.dist(start, end) * 0.6
        outline += f"A{radius:.0f} {radius:.0f} 0 0 1 {end[0]:.0f} {end[1]:.0f}"
    return path(outline + "z", fill)


def star(x: float, y: float, radius: float, fill: str, points: int = 5, inner_ratio: float = 0.45) -> str:
    corners = []
    for step in range(points * 2):
        distance, angle = radius * (inner_ratio if step % 2 else 1), math.pi * step / points
        corners += [x + distance * math.sin(angle), y - distance * math.cos(angle)]
    return path("M" + " ".join(map(format_number, corners)) + "z", fill)


def hills(fill: str, *heights: float) -> str:
    """Fill the scene below a smooth line through evenly spaced heights."""
    step = 720 / (len(heights) - 1)
    outline = f"M-10 410V{heights[0]:g}"
    for before, after in pairwise(heights):
        rise = after - before
        outline += f"c{step * 0.45:.0f} 0 {step * 0.55:.0f} {rise:g} {step:.0f} {rise:g}"
    return path(outline + "V410z", fill)


def band(top: float, fill: str) -> str:
    """Fill the scene below a level line."""
    return rect(-10, top, 720, 410 - top, fill)


def scatter(count: int, left: float, top: float, right: float, bottom: float) -> Iterator[Point]:
    """Spread points evenly but irregularly over an area, the same way every time."""
    for step in range(1, count + 1):
        # The R2 sequence leaves neither clumps nor gaps.
        across, down = (step * 0.754878 + top * 0.37) % 1, (step * 0.56984 + count * 0.13) % 1
        jitter = math.sin(step * 12.9) * 0.04
        yield round(left + (right - left) * abs(across + jitter)), round(top + (bottom - top) * down)


def stamp(stroke: str, colour: str, width: float, points: Iterator[Point]) -> str:
    """Repeat one stroke, given in relative path commands, at each point."""
    return line("".join(f"M{x:g} {y:g}{stroke}" for x, y in points), colour, width)


def svg_document(body: str, width: float, height: float) -> str:
    across, down = format_number(width), format_number(height)
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'width="{across}" height="{down}" viewBox="0 0 {across} {down}">{body}</svg>'
    )
