"""The poses, as the direction of each bone.

Directions are in degrees: 0 hangs down, 90 points forward (to the right), 180 up and -90 back.
The near arm and leg are on the reader's left, and in front.
"""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple


class Arm(NamedTuple):
    upper: float
    lower: float
    hand: str = "hand"


class Touch(NamedTuple):
    """An arm that puts its wrist at a point of the head, whatever the doll's proportions."""

    at: complex
    hand: str = "fist"


class Leg(NamedTuple):
    thigh: float
    shin: float
    foot: float = 0
    """How far the toes dip."""


@dataclass(frozen=True)
class Pose:
    near_arm: Arm | Touch = Arm(-20, -8)
    far_arm: Arm | Touch = Arm(18, 14)
    near_leg: Leg = Leg(-4, -2)
    far_leg: Leg = Leg(4, 2)
    lean: float = 0
    """The body's tilt, forwards."""
    nod: float = 0
    """The head's tilt, forwards."""
    width: float = 1
    """How far apart the hips appear: less when seen from the side."""
    holds: Literal["far", "both"] = "far"
    expression: str = "neutral"
    """The face to show when none is asked for."""
    rock: float = 0
    """A wheelchair's tilt, forwards."""


_STRIDE = Pose(Arm(-34, -8), Arm(22, 52), Leg(24, 14, -14), Leg(-14, -34, 22), lean=3, width=0.35)
_SEATED = Pose(Arm(-24, -16), Arm(22, 58), Leg(84, 88, -72), Leg(108, 76, -58), lean=-4, width=0.5)

POSE_TABLE = {
    "stand": Pose(),
    "walk": _STRIDE,
    "run": Pose(Arm(-72, -6, "fist"), Arm(48, 122, "fist"), Leg(68, 4, -6), Leg(-28, -88, 84), 13, 5, 0.3),
    "sit": _SEATED,
    "sleep": Pose(expression="asleep"),
    "wave": Pose(far_arm=Arm(98, 146, "open"), lean=-2, nod=-7, expression="happy"),
    "reach": Pose(Arm(-42, -26), Arm(122, 130, "open"), Leg(-16, -26, 34), Leg(2, 0, 12), 5, -13),
    "carry": Pose(Arm(36, 88), Arm(38, 84), Leg(14, 8, -6), Leg(-8, -20, 12), -3, width=0.5, holds="both"),
    "hug": Pose(Arm(66, 92), Arm(88, 108), Leg(-12, -20, 18), Leg(8, 2), 8, 9, 0.8, "both", "happy"),
    "jump": Pose(
        Arm(-112, -134, "open"), Arm(112, 134, "open"), Leg(-6, -72, 70), Leg(52, -26, 40), 0, -5, expression="happy"
    ),
    "point": Pose(Arm(-44, 34, "fist"), Arm(90, 97, "point"), Leg(-8, -4), Leg(10, 4), 2, -3),
    "talk": Pose(far_arm=Arm(36, 108, "open"), nod=-4, expression="happy"),
    "think": Pose(Arm(-8, 78), Touch(17 + 42j), nod=-9),
    "cry": Pose(Touch(-22 + 29j), Touch(31 + 29j), Leg(3, -4), Leg(0, 3), 3, 6, expression="crying"),
    "cheer": Pose(
        Arm(-112, -148, "fist"), Arm(112, 148, "fist"), Leg(-12, -8), Leg(12, 8), nod=-5, expression="laughing"
    ),
    "dance": Pose(Arm(-84, -48), Arm(104, 140, "open"), Leg(2, 4, 10), Leg(66, -8, 34), -9, -13, expression="happy"),
    "kneel": Pose(Arm(-4, 36), Arm(36, 62), Leg(6, -90, 150), Leg(86, -4), 8, 7, 0.5),
    "climb": Pose(Arm(62, 104, "fist"), Arm(124, 146, "fist"), Leg(8, -6, 16), Leg(96, 6, -8), 4, -14, 0.5),
    "swim": Pose(Arm(-24, -64), Arm(76, 88), Leg(-66, -88, 140), Leg(-94, -118, 165), 68, 18, 0.4),
    "ride": Pose(Arm(48, 78, "fist"), Arm(56, 84, "fist"), Leg(58, -4, 6), Leg(74, 10), 8, 0, 0.3, "both"),
    "eat": Pose(Arm(-14, 46), Touch(31 + 35j), nod=3, expression="happy"),
    "fall": Pose(
        Arm(-84, -112, "open"), Arm(78, 116, "open"), Leg(104, 92, -80), Leg(132, 116, -100), -32, -20, 0.5,
        expression="surprised",
    ),
}  # fmt: skip

OUT_OF_THE_CHAIR = ("sleep", "swim")

_PUSHING = Pose(Arm(-34, 14, "fist"), Arm(10, 48), lean=6)
_IN_THE_CHAIR = {
    "stand": Pose(Arm(-10, 48), Arm(16, 62)),
    "sit": Pose(Arm(-10, 48), Arm(16, 62)),
    "walk": _PUSHING,
    "ride": _PUSHING,
    "run": replace(_PUSHING, near_arm=Arm(-58, -4, "fist"), lean=16, nod=6),
    "jump": replace(POSE_TABLE["jump"], rock=-13),
    "dance": replace(POSE_TABLE["dance"], lean=-3, rock=-7),
    "kneel": Pose(Arm(10, 44), Arm(46, 50, "open"), lean=20, nod=14),
    "fall": replace(POSE_TABLE["fall"], lean=0, nod=0, rock=-20),
}


def in_wheelchair(name: str) -> Pose:
    """Return the pose as someone in a wheelchair does it: walking is wheeling, and jumping is a wheelie."""
    pose = _IN_THE_CHAIR.get(name, POSE_TABLE[name])
    return replace(pose, near_leg=Leg(86, 8), far_leg=Leg(92, 14), width=0.4)
