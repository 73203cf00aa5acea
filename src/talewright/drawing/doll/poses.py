"""The poses, as the direction of each bone.

Directions are in degrees: 0 hangs down, 90 points forward (to the right), 180 up and -90 back.
The near arm and leg are on the reader's left, and in front.
"""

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


class Pose(NamedTuple):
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


POSE_TABLE = {
    "stand": Pose(),
    "walk": Pose(Arm(-36, -14), Arm(26, 58), Leg(-14, -32, 26), Leg(24, 14, -14), lean=3, width=0.7),
    "run": Pose(
        Arm(-78, -14, "fist"),
        Arm(52, 126, "fist"),
        Leg(-30, -84, 88),
        Leg(66, 18, -10),
        lean=13,
        nod=3,
        width=0.6,
    ),
    "sit": Pose(Arm(-26, -22), Arm(38, 92), Leg(84, 88, -72), Leg(112, 72, -52), lean=-4, width=0.5),
    "sleep": Pose(expression="asleep"),
    "wave": Pose(far_arm=Arm(96, 148, "open"), lean=-2, nod=-7, expression="happy"),
    "reach": Pose(Arm(-42, -26), Arm(122, 130, "open"), Leg(-16, -26, 34), Leg(2, 0, 12), lean=5, nod=-13),
    "carry": Pose(
        Arm(32, 84), Arm(36, 100), Leg(-8, -18, 12), Leg(14, 8, -6), lean=-3, width=0.7, holds="both"
    ),
    "hug": Pose(
        Arm(52, 78, "open"),
        Arm(92, 110, "open"),
        Leg(-12, -30, 30),
        Leg(8, 2),
        lean=8,
        nod=7,
        width=0.8,
        holds="both",
        expression="happy",
    ),
    "jump": Pose(
        Arm(-108, -128, "open"),
        Arm(108, 128, "open"),
        Leg(-6, -72, 70),
        Leg(52, -26, 40),
        nod=-5,
        expression="happy",
    ),
    "point": Pose(Arm(-56, 14, "fist"), Arm(90, 97, "point"), Leg(-8, -4), Leg(10, 4), lean=2, nod=-3),
    "talk": Pose(far_arm=Arm(36, 108, "open"), nod=-4, expression="happy"),
    "think": Pose(Arm(-56, 14, "fist"), Touch(20 + 39j), nod=-10),
    "cry": Pose(Touch(-17 + 27j), Touch(30 + 27j), Leg(3, -4), Leg(0, 3), lean=3, nod=6, expression="crying"),
    "cheer": Pose(
        Arm(-114, -142, "fist"),
        Arm(114, 142, "fist"),
        Leg(-12, -8),
        Leg(12, 8),
        nod=-3,
        expression="laughing",
    ),
    "dance": Pose(
        Arm(-84, -48),
        Arm(104, 140, "open"),
        Leg(2, 4, 10),
        Leg(66, -8, 34),
        lean=-9,
        nod=-13,
        expression="happy",
    ),
    "kneel": Pose(Arm(-26, -10), Arm(40, 66), Leg(-4, -90, 150), Leg(88, -2), lean=8, nod=7, width=0.6),
    "climb": Pose(
        Arm(56, 92, "fist"),
        Arm(120, 142, "fist"),
        Leg(-2, -10, 16),
        Leg(96, 6, -8),
        lean=6,
        nod=-14,
        width=0.6,
    ),
    "swim": Pose(
        Arm(-104, -128), Arm(72, 88), Leg(-62, -80, 130), Leg(-90, -116, 165), lean=64, nod=10, width=0.5
    ),
    "ride": Pose(
        Arm(42, 72, "fist"),
        Arm(58, 88, "fist"),
        Leg(52, -10, 6),
        Leg(78, 14),
        lean=8,
        width=0.4,
        holds="both",
    ),
    "eat": Pose(far_arm=Touch(36 + 35j), nod=3, expression="happy"),
    "fall": Pose(
        Arm(-84, -104, "open"),
        Arm(78, 116, "open"),
        Leg(100, 88, -80),
        Leg(132, 116, -100),
        lean=-32,
        nod=-20,
        width=0.5,
        expression="surprised",
    ),
}

OUT_OF_THE_CHAIR = ("sleep", "swim", "ride")

_PUSHING = Pose(Arm(-34, 14, "fist"), Arm(10, 48), lean=6)
_IN_THE_CHAIR = {
    "stand": Pose(Arm(-24, 20), Arm(24, 74)),
    "sit": Pose(Arm(-24, 20), Arm(24, 74)),
    "walk": _PUSHING,
    "run": _PUSHING._replace(near_arm=Arm(-58, -4, "fist"), lean=16, nod=6),
    "jump": POSE_TABLE["jump"]._replace(rock=-13),
    "dance": POSE_TABLE["dance"]._replace(lean=-3, rock=-7),
    "kneel": Pose(Arm(10, 44), Arm(46, 50, "open"), lean=20, nod=14),
    "fall": POSE_TABLE["fall"]._replace(lean=0, nod=0, rock=-20),
}


def in_wheelchair(name: str) -> Pose:
    """Return the pose as someone in a wheelchair does it: walking is wheeling, and jumping is a wheelie."""
    pose = _IN_THE_CHAIR.get(name, POSE_TABLE[name])
    return pose._replace(near_leg=Leg(84, 20), far_leg=Leg(90, 24), width=0.4)
