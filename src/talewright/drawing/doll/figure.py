"""A whole doll: head, body and wheelchair put together in a pose, and measured."""

from dataclasses import replace
from typing import NamedTuple

from talewright.drawing.doll.body import Body
from talewright.drawing.doll.head import Head, draw_head
from talewright.drawing.doll.notation import part
from talewright.drawing.doll.palette import paint
from talewright.drawing.doll.poses import OUT_OF_THE_CHAIR, POSE_TABLE, Touch, in_wheelchair
from talewright.drawing.doll.shapes import Part, turned
from talewright.drawing.doll.skeleton import ANIMAL_BUILDS, BUILDS, Build, pose_skeleton
from talewright.drawing.doll.wheelchair import draw_wheelchair
from talewright.drawing.geometry import Sprite
from talewright.drawing.looks.catalogue import table
from talewright.drawing.looks.dressing import whole_look
from talewright.drawing.looks.look import SIZES, Look, one_of, read_look
from talewright.story import Character

POSES = tuple(POSE_TABLE)
EXPRESSIONS = ("neutral", "happy", "laughing", "sad", "crying", "angry", "scared", "surprised", "asleep")


class _Drawing(NamedTuple):
    whole: Part
    face: Part
    grip: complex

    def placed(self, at: complex = 0, degrees: float = 0, scale: float = 1) -> "_Drawing":
        whole, face = (piece.placed(at, degrees, scale) for piece in (self.whole, self.face))
        return _Drawing(whole, face, at + self.grip * turned(degrees) * scale)


def draw_doll(character: Character, pose: str | None = None, expression: str | None = None) -> Sprite:
    """Draw a character facing right. With no pose they stand; with no expression, the face suits the pose."""
    look = read_look(character.name, whole_look(character))
    pose = one_of(pose or "stand", POSES, f"{character.name}'s pose")
    expression = one_of(
        expression or POSE_TABLE[pose].expression, EXPRESSIONS, f"{character.name}'s expression"
    )
    animal = table("animals")[look.species] if look.species else {}
    build = (ANIMAL_BUILDS if animal else BUILDS)[look.age]._replace(neck=animal.get("neck", 0))
    drawing = _in_bed(look, build, expression) if pose == "sleep" else _posed(look, build, pose, expression)

    scale = SIZES[look.size] * animal.get("scale", 1)
    box = drawing.whole.box
    whole, face, grip = drawing.placed(-complex((box.left + box.right) / 2, box.bottom) * scale, scale=scale)
    return Sprite(paint(whole.svg, look), whole.box, face.box, (grip.real, grip.imag))


def _posed(look: Look, build: Build, name: str, expression: str) -> _Drawing:
    seated = "wheelchair" in look.extras and name not in OUT_OF_THE_CHAIR
    pose = in_wheelchair(name) if seated else POSE_TABLE[name]
    if name == "swim" and look.shoes == "shoes":
        look = replace(look, shoes="none")
    joints = pose_skeleton(build, pose)
    body = Body(look, build, pose, joints)
    head = Head(*(piece.placed(joints.head, pose.nod, build.head) for piece in draw_head(look, expression)))
    chair, wheel = draw_wheelchair(build, joints, racing=name == "run") if seated else (Part(), Part())

    near_arm, far_arm = (
        body.arm(chain, how.hand, against_skin=isinstance(how, Touch))
        for chain, how in ((joints.near_arm, pose.near_arm), (joints.far_arm, pose.far_arm))
    )
    if "walking_stick" in look.extras and name in ("stand", "walk") and not seated:
        far_arm = body.walking_stick() + far_arm
    behind, before = (Part(), far_arm) if isinstance(pose.far_arm, Touch) else (far_arm, Part())
    whole = body.behind() + head.behind + chair + behind + body.trunk() + wheel
    whole += head.front + near_arm if isinstance(pose.near_arm, Touch) else near_arm + head.front
    whole += before
    if name == "jump" and not seated:
        whole += part("body", "jump", "puff").placed(complex(0, whole.box.bottom + 20))

    grip = body.palm(joints.far_arm)
    if pose.holds == "both":
        grip = (grip + body.palm(joints.near_arm)) / 2
    return _Drawing(whole, head.face, grip).placed(degrees=pose.rock)


def _in_bed(look: Look, build: Build, expression: str) -> _Drawing:
    """Tuck the doll under a blanket, with its head on a pillow."""
    head = Head(*(piece.placed(0, -48, build.head) for piece in draw_head(look, expression)))
    # Nothing may hang below the bed, however big the hair or the ears.
    lift = -1j * max((head.behind + head.front).box.bottom, 42 * build.head)
    behind, front, face = (piece.placed(lift) for piece in head)
    length, depth = (build.torso + 2 * build.leg + 14) / 100, (build.girth + 8) / 26
    pillow = part("body", "bed", "pillow").placed(scale=build.head)
    blanket = part("body", "bed", "blanket").stretched(length, depth).placed(18 * build.head)
    wrist = complex(20 * build.head + 16 * length, -30 * depth)
    hand = part("body", "paws" if look.species else "hands", "fist").placed(wrist, 20, build.thickness)
    return _Drawing(pillow + behind + blanket + front + hand, face, wrist)
