"""A wheelchair, made to measure around a seated skeleton."""

from talewright.drawing.doll.shapes import Part, limb, line, oval, ring, turned
from talewright.drawing.doll.skeleton import Build, Skeleton

_TYRE, _METAL, _CUSHION = "#4A4458", "#C9CBD6", "#5A5470"


def draw_wheelchair(build: Build, joints: Skeleton, *, racing: bool) -> tuple[Part, Part]:
    """Return what is behind the sitter, and the wheel in front."""
    knee, ankle = joints.far_leg[1:]
    back, seat = -build.girth - 3, 12 * build.thickness
    footrest = ankle + complex(-7, 10) * build.thickness
    ground = footrest.imag + 16
    radius = ground / 2 + 6
    hub = complex(back + radius * 0.3, ground - radius)
    handle = complex(back - 3, -build.torso * 0.66)
    front = complex(knee.real - 10 * build.thickness, seat + 3)
    caster = complex(footrest.real + 3, ground - 6.5)

    behind = (
        limb("wheelchair", (complex(back, seat), handle, handle - 11), 2.6, 2.6)
        + _bar(_CUSHION, complex(back + 2, seat - 4), handle + 4 + 4j, 4.5)
        + limb("wheelchair", (complex(back, seat + 3), front, footrest), 2.6, 2.6)
        + _bar(_CUSHION, complex(back + 2, seat - 1), front - 4j, 4)
        + _bar("wheelchair", footrest, footrest + 24 * build.thickness, 2.4)
        + oval(_TYRE, caster, 6.5, 6.5)
        + oval(_METAL, caster, 3, 3)
    )
    if racing:
        for step in range(3):
            start = hub + complex(-radius - 8 - 5 * (step % 2), 13 * step - 16)
            behind += _bar(_METAL, start, start - 18, 1.4)
    wheel = Part()
    for spoke in range(4):
        reach = (radius - 4) * turned(45 * spoke + 15)
        wheel += line(_METAL, hub - reach, hub, hub + reach, 1.8, 1.8)
    wheel += ring(_TYRE, hub, radius, 4.5) + ring("wheelchair+", hub, radius - 4.2, 2.6)
    return behind, wheel + oval("wheelchair", hub, 5, 5)


def _bar(paint: str, start: complex, end: complex, radius: float) -> Part:
    return limb(paint, (start, (start + end) / 2, end), radius, radius)
