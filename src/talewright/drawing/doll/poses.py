"""The doll's poses, as the direction of each bone; its proportions; and the joints that these give.

Directions are in degrees: 0 hangs down, 90 points forward (to the right), 180 up and -90 back.
The near arm and leg are on the reader's left, and in front.
"""

import math
from typing import Literal, NamedTuple

from talewright.drawing.doll.parts import rotation, unit


class Arm(NamedTuple):
    upper: float
    lower: float
    hand: str = "hand"


class ArmToHead(NamedTuple):
    """An arm that puts its wrist at a point of the head, whatever the doll's proportions."""

    at: complex
    hand: str = "fist"


class Leg(NamedTuple):
    thigh: float
    shin: float
    foot: float = 0
    """How far the toes dip."""


class Pose(NamedTuple):
    near_arm: Arm | ArmToHead = Arm(-20, -8)
    far_arm: Arm | ArmToHead = Arm(18, 14)
    near_leg: Leg = Leg(-4, -2)
    far_leg: Leg = Leg(4, 2)
    lean: float = 0
    """The body's tilt, forwards."""
    head_tilt: float = 0
    """The head's tilt, forwards."""
    width: float = 1
    """How far apart the hips appear: less when seen from the side."""
    holds: Literal["far", "both"] = "far"
    expression: str = "neutral"
    """The face to show when none is asked for."""
    chair_tilt: float = 0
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
        head_tilt=3,
        width=0.6,
    ),
    "sit": Pose(Arm(-26, -22), Arm(38, 92), Leg(84, 88, -72), Leg(112, 72, -52), lean=-4, width=0.5),
    "sleep": Pose(expression="asleep"),
    "wave": Pose(far_arm=Arm(96, 148, "open"), lean=-2, head_tilt=-7, expression="happy"),
    "reach": Pose(
        Arm(-42, -26), Arm(122, 130, "open"), Leg(-16, -26, 34), Leg(2, 0, 12), lean=5, head_tilt=-13
    ),
    "carry": Pose(
        Arm(32, 84), Arm(36, 100), Leg(-8, -18, 12), Leg(14, 8, -6), lean=-3, width=0.7, holds="both"
    ),
    "hug": Pose(
        Arm(52, 78, "open"),
        Arm(92, 110, "open"),
        Leg(-12, -30, 30),
        Leg(8, 2),
        lean=8,
        head_tilt=7,
        width=0.8,
        holds="both",
        expression="happy",
    ),
    "jump": Pose(
        Arm(-108, -128, "open"),
        Arm(108, 128, "open"),
        Leg(-6, -72, 70),
        Leg(52, -26, 40),
        head_tilt=-5,
        expression="happy",
    ),
    "point": Pose(Arm(-56, 14, "fist"), Arm(90, 97, "point"), Leg(-8, -4), Leg(10, 4), lean=2, head_tilt=-3),
    "talk": Pose(far_arm=Arm(36, 108, "open"), head_tilt=-4, expression="happy"),
    "think": Pose(Arm(-56, 14, "fist"), ArmToHead(20 + 39j), head_tilt=-10),
    "cry": Pose(
        ArmToHead(-17 + 27j),
        ArmToHead(30 + 27j),
        Leg(3, -4),
        Leg(0, 3),
        lean=3,
        head_tilt=6,
        expression="crying",
    ),
    "cheer": Pose(
        Arm(-114, -142, "fist"),
        Arm(114, 142, "fist"),
        Leg(-12, -8),
        Leg(12, 8),
        head_tilt=-3,
        expression="laughing",
    ),
    "dance": Pose(
        Arm(-84, -48),
        Arm(104, 140, "open"),
        Leg(2, 4, 10),
        Leg(66, -8, 34),
        lean=-9,
        head_tilt=-13,
        expression="happy",
    ),
    "kneel": Pose(Arm(-26, -10), Arm(40, 66), Leg(-4, -90, 150), Leg(88, -2), lean=8, head_tilt=7, width=0.6),
    "climb": Pose(
        Arm(56, 92, "fist"),
        Arm(120, 142, "fist"),
        Leg(-2, -10, 16),
        Leg(96, 6, -8),
        lean=6,
        head_tilt=-14,
        width=0.6,
    ),
    "swim": Pose(
        Arm(-104, -128),
        Arm(72, 88),
        Leg(-62, -80, 130),
        Leg(-90, -116, 165),
        lean=64,
        head_tilt=10,
        width=0.5,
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
    "eat": Pose(far_arm=ArmToHead(36 + 35j), head_tilt=3, expression="happy"),
    "fall": Pose(
        Arm(-84, -104, "open"),
        Arm(78, 116, "open"),
        Leg(100, 88, -80),
        Leg(132, 116, -100),
        lean=-32,
        head_tilt=-20,
        width=0.5,
        expression="surprised",
    ),
}

POSES_WITHOUT_WHEELCHAIR = ("sleep", "swim", "ride")

_PUSHING = Pose(Arm(-34, 14, "fist"), Arm(10, 48), lean=6)
_WHEELCHAIR_POSES = {
    "stand": Pose(Arm(-24, 20), Arm(24, 74)),
    "sit": Pose(Arm(-24, 20), Arm(24, 74)),
    "walk": _PUSHING,
    "run": _PUSHING._replace(near_arm=Arm(-58, -4, "fist"), lean=16, head_tilt=6),
    "jump": POSE_TABLE["jump"]._replace(chair_tilt=-13),
    "dance": POSE_TABLE["dance"]._replace(lean=-3, chair_tilt=-7),
    "kneel": Pose(Arm(10, 44), Arm(46, 50, "open"), lean=20, head_tilt=14),
    "fall": POSE_TABLE["fall"]._replace(lean=0, head_tilt=0, chair_tilt=-20),
}


def wheelchair_pose(name: str) -> Pose:
    """Return the pose as someone in a wheelchair does it: walking is wheeling, and jumping is a wheelie."""
    pose = _WHEELCHAIR_POSES.get(name, POSE_TABLE[name])
    return pose._replace(near_leg=Leg(84, 20), far_leg=Leg(90, 24), width=0.4)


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
    lean, nod = rotation(pose.lean), rotation(pose.head_tilt) * build.head
    neck = -1j * build.torso * lean
    head = neck + (1 - (31 + build.neck) * 1j) * nod

    def arm(bones: Arm | ArmToHead, side: int) -> Chain:
        shoulder = neck + complex(side * build.girth * (0.4 + 0.26 * pose.width), 10 * build.thickness) * lean
        if isinstance(bones, ArmToHead):
            return _inverse_kinematics(shoulder, head + bones.at * nod, build.arm, side)
        # A raised arm stretches, as in a cartoon, or the hand would never clear so big a head.
        stretch = 1.2 if abs(bones.upper) > 95 and build.arm < 25 else 1
        return _forward_kinematics(shoulder, bones, build.arm * stretch)

    def leg(bones: Leg, side: int) -> Chain:
        return _forward_kinematics(side * build.girth * 0.47 * pose.width * lean, bones, build.leg)

    return Skeleton(
        0,
        neck,
        head,
        arm(pose.near_arm, -1),
        arm(pose.far_arm, 1),
        leg(pose.near_leg, -1),
        leg(pose.far_leg, 1),
    )


def _forward_kinematics(start: complex, directions: Arm | Leg, bone: float) -> Chain:
    """Return the three joints of a limb whose two bones have these directions and this length."""
    bend = start + 1j * bone * rotation(-directions[0])
    return start, bend, bend + 1j * bone * rotation(-directions[1])


def _inverse_kinematics(shoulder: complex, wrist: complex, bone: float, side: int) -> Chain:
    span = wrist - shoulder
    # An arm that is folded up comes towards the reader, so it looks shorter.
    elbow_offset = math.sqrt(max(bone**2 - abs(span) ** 2 / 4, 0)) * 0.75
    return shoulder, shoulder + span / 2 + unit(side * 0.7 + 0.8j) * elbow_offset, wrist
