"""The doll's proportions, and where its fifteen joints are in a pose."""

import math
from typing import NamedTuple

from talewright.drawing.doll.poses import Arm, Leg, Pose, Touch
from talewright.drawing.doll.shapes import turned, unit


class Build(NamedTuple):
    head: float
    """The scale of the head, which is drawn 76 wide and 70 high."""
    torso: float
    girth: float
    """Half the torso's width."""
    arm: float
    """The length of each of an arm's two bones."""
    leg: float
    thickness: float
    """The scale of limbs, hands and feet."""
    neck: float = 0
    """How far the head is lifted off the shoulders."""


BUILDS = {
    "baby": Build(0.76, 29, 17, 13, 10.5, 0.85),
    "child": Build(0.93, 45, 20, 20, 22.5, 1),
    "adult": Build(0.93, 72, 25, 30, 42, 1.2),
    "elder": Build(0.93, 69, 27, 29, 37, 1.2),
}
ANIMAL_BUILDS = {
    "baby": Build(0.8, 32, 19, 13, 9, 0.95),
    "child": Build(1, 52, 25, 19, 16, 1.2),
    "adult": Build(1.1, 78, 36, 28, 25, 1.65),
    "elder": Build(1.1, 74, 36, 27, 23, 1.65),
}

Chain = tuple[complex, complex, complex]


class Skeleton(NamedTuple):
    pelvis: complex
    neck: complex
    head: complex
    near_arm: Chain
    """Shoulder, elbow, wrist."""
    far_arm: Chain
    near_leg: Chain
    """Hip, knee, ankle."""
    far_leg: Chain


def pose_skeleton(build: Build, pose: Pose) -> Skeleton:
    """Return the joints, with the pelvis at the origin."""
    lean, nod = turned(pose.lean), turned(pose.nod) * build.head
    neck = -1j * build.torso * lean
    head = neck + (1 - (31 + build.neck) * 1j) * nod

    def arm(how: Arm | Touch, side: int) -> Chain:
        shoulder = neck + complex(side * build.girth * (0.4 + 0.26 * pose.width), 10 * build.thickness) * lean
        if isinstance(how, Touch):
            return _reaching(shoulder, head + how.at * nod, build.arm, side)
        # A raised arm stretches, as in a cartoon, or the hand would never clear so big a head.
        stretch = 1.2 if abs(how.upper) > 95 and build.arm < 25 else 1
        return _chain(shoulder, how, build.arm * stretch)

    def leg(how: Leg, side: int) -> Chain:
        return _chain(side * build.girth * 0.47 * pose.width * lean, how, build.leg)

    return Skeleton(
        0,
        neck,
        head,
        arm(pose.near_arm, -1),
        arm(pose.far_arm, 1),
        leg(pose.near_leg, -1),
        leg(pose.far_leg, 1),
    )


def _chain(start: complex, directions: Arm | Leg, bone: float) -> Chain:
    bend = start + 1j * bone * turned(-directions[0])
    return start, bend, bend + 1j * bone * turned(-directions[1])


def _reaching(shoulder: complex, wrist: complex, bone: float, side: int) -> Chain:
    span = wrist - shoulder
    # An arm that is folded up comes towards the reader, so it looks shorter.
    slack = math.sqrt(max(bone**2 - abs(span) ** 2 / 4, 0)) * 0.75
    return shoulder, shoulder + span / 2 + unit(side * 0.7 + 0.8j) * slack, wrist
