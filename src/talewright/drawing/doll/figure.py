"""Assembles the doll in a pose, with its wheelchair or bed, and colours it for a look."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from talewright.drawing.colours import COLOURS, brightness, mix, to_rgb
from talewright.drawing.doll.body import Body, Head, draw_head
from talewright.drawing.doll.parts import Part, limb, line, load_part, oval, ring, rotation
from talewright.drawing.doll.poses import (
    ANIMAL_BUILDS,
    BUILDS,
    POSE_TABLE,
    POSES_WITHOUT_WHEELCHAIR,
    ArmToHead,
    Build,
    Skeleton,
    pose_skeleton,
    wheelchair_pose,
)
from talewright.drawing.geometry import Sprite
from talewright.drawing.looks.dressing import complete_look
from talewright.drawing.looks.look import (
    HAIR_COLOURS,
    SIZES,
    SKIN_TONES,
    Look,
    parts_table,
    require_choice,
    validate_look,
)
from talewright.story import Character

POSES = tuple(POSE_TABLE)
EXPRESSIONS = ("neutral", "happy", "laughing", "sad", "crying", "angry", "scared", "surprised", "asleep")
_TYRE, _METAL, _CUSHION = "#4A4458", "#C9CBD6", "#5A5470"
_INK = "#2A1A1F"
_WHITE = "#FFFFFF"
_FOX_RED = {"red", "orange", "ginger"}


class _Drawing(NamedTuple):
    whole: Part
    face: Part
    grip: complex

    def transform(self, at: complex = 0, degrees: float = 0, scale: float = 1) -> "_Drawing":
        whole, face = (piece.transform(at, degrees, scale) for piece in (self.whole, self.face))
        return _Drawing(whole, face, at + self.grip * rotation(degrees) * scale)


def draw_doll(character: Character, pose: str | None = None, expression: str | None = None) -> Sprite:
    """Draw a character facing right. With no pose they stand; with no expression, the face suits the pose."""
    look = validate_look(character.name, complete_look(character))
    pose = require_choice(pose or "stand", POSES, f"{character.name}'s pose")
    expression = require_choice(
        expression or POSE_TABLE[pose].expression, EXPRESSIONS, f"{character.name}'s expression"
    )
    animal = parts_table("animals")[look.species] if look.species else {}
    build = (ANIMAL_BUILDS if animal else BUILDS)[look.age]._replace(neck=animal.get("neck", 0))
    if pose == "sleep":
        drawing = _draw_in_bed(look, build, expression)
    else:
        drawing = _draw_posed(look, build, pose, expression)

    scale = SIZES[look.size] * animal.get("scale", 1)
    box = drawing.whole.box
    shift = -complex((box.left + box.right) / 2, box.bottom) * scale
    whole, face, grip = drawing.transform(shift, scale=scale)
    return Sprite(whole.svg.format_map(_palette(look)), whole.box, face.box, (grip.real, grip.imag))


def _draw_posed(look: Look, build: Build, name: str, expression: str) -> _Drawing:
    seated = "wheelchair" in look.extras and name not in POSES_WITHOUT_WHEELCHAIR
    pose = wheelchair_pose(name) if seated else POSE_TABLE[name]
    if name == "swim" and look.shoes == "shoes":
        look = replace(look, shoes="none")
    joints = pose_skeleton(build, pose)
    body = Body(look, build, pose, joints)
    upright = draw_head(look, expression)
    head = Head(*(part.transform(joints.head, pose.head_tilt, build.head) for part in upright))
    chair, wheel = _draw_wheelchair(build, joints, racing=name == "run") if seated else (Part(), Part())

    near_arm, far_arm = (
        body.arm(chain, bones.hand, against_skin=isinstance(bones, ArmToHead))
        for chain, bones in ((joints.near_arm, pose.near_arm), (joints.far_arm, pose.far_arm))
    )
    if "walking_stick" in look.extras and name in ("stand", "walk") and not seated:
        far_arm = body.walking_stick() + far_arm
    behind, before = (Part(), far_arm) if isinstance(pose.far_arm, ArmToHead) else (far_arm, Part())
    whole = body.behind() + head.behind + chair + behind + body.trunk() + wheel
    whole += head.front + near_arm if isinstance(pose.near_arm, ArmToHead) else near_arm + head.front
    whole += before
    if name == "jump" and not seated:
        whole += load_part("body", "jump", "puff").transform(complex(0, whole.box.bottom + 20))

    grip = body.palm(joints.far_arm)
    if pose.holds == "both":
        grip = (grip + body.palm(joints.near_arm)) / 2
    return _Drawing(whole, head.face, grip).transform(degrees=pose.chair_tilt)


def _draw_in_bed(look: Look, build: Build, expression: str) -> _Drawing:
    """Tuck the doll under a blanket, with its head on a pillow."""
    head = Head(*(piece.transform(0, -48, build.head) for piece in draw_head(look, expression)))
    # Nothing may hang below the bed, however big the hair or the ears.
    lift = -1j * max((head.behind + head.front).box.bottom, 42 * build.head)
    behind, front, face = (piece.transform(lift) for piece in head)
    length, depth = (build.torso + 2 * build.leg + 14) / 100, (build.girth + 8) / 26
    pillow = load_part("body", "bed", "pillow").transform(scale=build.head)
    blanket = load_part("body", "bed", "blanket").stretch(length, depth).transform(18 * build.head)
    wrist = complex(20 * build.head + 16 * length, -30 * depth)
    fist = load_part("body", "paws" if look.species else "hands", "fist")
    hand = fist.transform(wrist, 20, build.thickness)
    return _Drawing(pillow + behind + blanket + front + hand, face, wrist)


def _draw_wheelchair(build: Build, joints: Skeleton, *, racing: bool) -> tuple[Part, Part]:
    """Return the frame, drawn behind the seated skeleton, and the wheel, drawn in front."""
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
        reach = (radius - 4) * rotation(45 * spoke + 15)
        wheel += line(_METAL, hub - reach, hub, hub + reach, 1.8, 1.8)
    wheel += ring(_TYRE, hub, radius, 4.5) + ring("wheelchair+", hub, radius - 4.2, 2.6)
    return behind, wheel + oval("wheelchair", hub, 5, 5)


def _bar(paint: str, start: complex, end: complex, radius: float) -> Part:
    return limb(paint, (start, (start + end) / 2, end), radius, radius)


class _Palette(dict[str, str]):
    """Hex colours by paint name. A name that ends in "-" or "+" is derived as a darker or lighter shade."""

    def __missing__(self, name: str) -> str:
        darker = {"-": True, "+": False}[name[-1]]
        self[name] = _darken(self[name[:-1]]) if darker else mix(self[name[:-1]], _WHITE, 0.3)
        return self[name]


@lru_cache(maxsize=64)
def _palette(look: Look) -> _Palette:
    skin = (COLOURS | SKIN_TONES)[look.skin]
    palette = _Palette(
        ink=_INK,
        white=_WHITE,
        gold="#FFC83D",
        pink="#FF9DB0",
        tear="#6CCBFF",
        iris=mix(COLOURS[look.eyes], _INK, 0.25) if look.eyes else _INK,
        hair=(COLOURS | HAIR_COLOURS)[look.hair_colour],
        top=COLOURS[look.top_colour],
        bottom=COLOURS[look.bottom_colour],
        shoes=COLOURS[look.shoes_colour],
        hat=COLOURS[look.hat_colour or parts_table("hats")[look.hat].get("colour", "red")],
    )
    for extra, colour in look.extras.items():
        palette[extra] = COLOURS[colour or parts_table("extras")[extra].get("colour", "red")]
    markings: dict[str, str] = {}
    if look.species:
        skin, markings = _coat(look.species, look.colour)
    dark = brightness(skin) < (0.36 if look.species else 0.29)
    palette.update(
        skin=skin,
        limbs=skin,
        paws=markings.get("limbs", skin),
        belly=mix(skin, "#FFF6E6", 0.65),
        mark=mix(skin, _INK, 0.5),
        cheek=mix(skin, "#FF6A70", 0.15 + 0.45 * brightness(skin)) if _is_warm(skin) else "#FFA3B5",
        lash="#EFE6E6" if dark else _INK,
        brow="#B9AEB2" if dark else mix(skin, _INK, 0.78),
        trim=mix(palette["top"], _WHITE if brightness(palette["top"]) < 0.85 else "#5B8DD6", 0.7),
    )
    if look.extras.get("glasses", "") is None and brightness(skin) < 0.42:
        palette["glasses"] = palette["gold"]  # Dark frames would be lost on dark skin.
    palette.update(markings)
    if parts_table("tops")[look.top].get("gloves"):
        palette["paws"] = palette["shoes"]
    return palette


def _coat(species: str, colour: str | None) -> tuple[str, dict[str, str]]:
    """Return an animal's fur, and the paints of its markings."""
    animal = parts_table("animals")[species]
    natural, paints = animal["coats"][0], animal.get("paints", {})
    if colour is None or colour == natural or {colour, natural} <= _FOX_RED:
        return animal["fur"], paints
    kept = {name: code for name, code in paints.items() if name not in ("belly", "paws")}
    return mix(COLOURS[colour], "#B8A8A0", 0.14), kept


def _darken(colour: str) -> str:
    """Darken a colour and deepen it too, since mixing in black would make skin look grey."""
    deep = "#" + bytes(round(150 * channel**3) for channel in to_rgb(colour)).hex()
    return mix(colour, deep, 0.2)


def _is_warm(colour: str) -> bool:
    red, green, blue = to_rgb(colour)
    return red >= max(green, blue)
