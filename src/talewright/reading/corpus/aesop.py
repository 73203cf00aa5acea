"""AESOP (Ravi et al., ICCV 2021): stories of three clip-art panels, in its train.json and test.json."""

import gzip
import os
import re
import reprlib
import zlib
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, FiniteFloat, ValidationError
from pydantic_core import from_json

from talewright.errors import StoryError
from talewright.files.books import STORY_FILE
from talewright.files.data_files import read_lines

PANELS = 3
DUPLICATE_FOLDERS = ("sample", "stories")
"""The folders beside train.json that hold the same stories again."""
JOINTS = (
    *("Torso", "Head", "Hair"),
    *("RightLegTop", "RightLegBottom", "RightFoot", "LeftLegTop", "LeftLegBottom", "LeftFoot"),
    *("RightArmTop", "RightArmBottom", "RightHand", "LeftArmTop", "LeftArmBottom", "LeftHand"),
)
"""The order of a person's angles."""

# The toddlers have eight parts: no hair, knees, feet or elbows. Each joint takes the angle of its limb.
_TODDLER_PARTS = (0, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 6, 7)
_SPLIT_FILE = re.compile(r"(.*)(train|test)\.json(?:\.gz)?", re.IGNORECASE)
_HEADER = re.compile(rb'(?:\xef\xbb\xbf)?\s*\[\s*\{.*?"(?:storyid|image_data)"\s*:', re.DOTALL)
_HEADER_BYTES = 16_000
_FOLDER_DEPTH = 4
_PATH_REMEDY = "Give AESOP's train.json or test.json, or the folder that holds them."
_DATA_REMEDY = "Mend it there, or get the data set again."
# What the file calls each of our fields, where that differs.
_PUBLISHED_KEYS = {
    "kind": "objclass",
    "identity": "type_name",
    "angles": "pose",
    "background": "bg",
    "themes": "theme",
}

_Angles = Annotated[tuple[FiniteFloat, ...], Field(min_length=len(JOINTS), max_length=len(JOINTS))]


class Clip(BaseModel, frozen=True):
    """One piece of clip art, placed in a panel of 700 by 400."""

    name: str = Field(min_length=1)
    """Doll01 to Doll20 are the people. Case matters: "bottle" is not "Bottle"."""
    kind: Literal["human", "animal", "largeObject", "smallObject"]
    identity: str
    """The name with its variant, as "tree--2", where it has variants."""
    x: FiniteFloat
    y: FiniteFloat
    """x, y is its centre; for a person, a point of the torso."""
    depth: int = Field(ge=0, le=4)
    """0 is nearest."""
    flip: bool
    angles: _Angles | None = None
    """A person's pose: radians, clockwise in the picture, in the order of JOINTS."""
    pose: int | None = Field(default=None, ge=0)
    """Which drawing of an animal."""
    expression: int | None = Field(default=None, ge=0)


class AesopPanel(BaseModel, frozen=True):
    background: int
    clips: tuple[Clip, ...]
    """Back to front. There may be none, or more than the paper's 15."""
    text: str


class AesopStory(BaseModel, frozen=True):
    id: str
    title: str
    themes: tuple[str, ...]
    split: Literal["train", "test"] | None = None
    panels: tuple[AesopPanel, ...]


def is_aesop(path: Path) -> bool:
    """Whether this is a list of AESOP's stories, or a folder that holds one. Only its start is read."""
    if os.path.isdir(path):  # noqa: PTH112 (never raises)
        return any(map(_has_aesop_header, _find_split_files(path)))
    return _has_aesop_header(path)


def read_aesop(path: Path) -> list[AesopStory]:
    """Return the stories of a file, or those of a folder with its training stories first."""
    files = _find_split_files(path) if os.path.isdir(path) else [path]  # noqa: PTH112
    if not files:
        raise StoryError(f"{path} holds no train.json or test.json. {_PATH_REMEDY}")
    return [story for file in files for story in _read_file(file)]


def _has_aesop_header(file: Path) -> bool:
    if file.name == STORY_FILE or not file.name.lower().endswith((".json", ".json.gz")):
        return False
    try:
        with gzip.open(file) if file.suffix == ".gz" else file.open("rb") as opened:
            return bool(_HEADER.match(opened.read(_HEADER_BYTES)))
    except (OSError, EOFError, zlib.error):
        return False


def _find_split_files(top: Path) -> list[Path]:
    """Return the topmost files only: the release repeats ten stories in a sample folder below them."""
    level = [top]
    for _ in range(_FOLDER_DEPTH):
        listings = [listing for folder in level for listing in _listing(folder)]
        files = [file for folder, _, names in listings for file in split_files(folder, names)]
        # A damaged file beside a valid one is kept, so that it is reported and not passed over.
        if valid := {file.parent for file in files if _has_aesop_header(file)}:
            return [file for file in files if file.parent in valid]
        if files and level == [top]:
            return files
        level = [folder / name for folder, subfolders, _ in listings for name in subfolders]
    return []


def _listing(folder: Path) -> list[tuple[Path, list[str], list[str]]]:
    """Return the folder with its subfolders and files; nothing for a book, or where it cannot be read."""
    _, subfolders, names = next(os.walk(folder), ("", [], []))
    visible = [sorted(name for name in kind if not name.startswith(".")) for kind in (subfolders, names)]
    return [] if STORY_FILE in names else [(folder, visible[0], visible[1])]


def split_files(folder: Path, names: list[str]) -> list[Path]:
    """Return those of a folder's files that are named as splits: train first, and none twice."""
    found = [match for name in sorted(names) if (match := _SPLIT_FILE.fullmatch(name))]
    found = [match for match in found if not match[1]] or found
    found.sort(key=lambda match: match[2].lower() == "test")
    return [folder / match[0] for match in found if match[0].removesuffix(".gz") not in {*names} - {match[0]}]


def _read_file(file: Path) -> list[AesopStory]:
    try:
        data = from_json("\n".join(read_lines(file)))
    except ValueError as error:
        raise StoryError(f"{file} is cut off, damaged or not JSON: {error}. {_PATH_REMEDY}") from error
    first = data[0] if isinstance(data, list) and data else data
    if isinstance(first, dict) and {"availableObject", "scene", "story"} & {*first} and "text" not in first:
        raise StoryError(
            f"{file} is what AESOP's editor saved for one story, not a list of stories. {_PATH_REMEDY}"
        )
    if not isinstance(data, list) or not data:
        raise StoryError(f"{file} does not hold a list of stories. {_PATH_REMEDY}")
    named = _SPLIT_FILE.fullmatch(file.name)
    split = named[2].lower() if named and not named[1] else None
    return [_parse_story(raw, number, file, split) for number, raw in enumerate(data, 1)]


def _parse_story(raw: Any, number: int, file: Path, split: str | None) -> AesopStory:
    if not isinstance(raw, dict) or not isinstance(raw.get("storyid"), str | int) or raw["storyid"] == "":
        raise StoryError(f'{file}, entry {number}: this is not a story with a "storyid". {_PATH_REMEDY}')
    place = f"{file}, story {raw['storyid']}"
    columns = {key: raw.get(key) for key in ("bg", "image_data", "text")}
    for key, column in columns.items():
        if not isinstance(column, list) or len(column) != PANELS:
            found = f"has {len(column)} entries" if isinstance(column, list) else _describe_value(column)
            raise StoryError(
                f'{place}: "{key}" {found}, and needs one for each of {PANELS} panels. {_DATA_REMEDY}'
            )
    rows = zip(raw["bg"], raw["image_data"], raw["text"], strict=True)
    panels = [_parse_panel(*row, f"{place}, panel {index}") for index, row in enumerate(rows, 1)]
    themes = raw.get("theme") or ()
    try:
        return AesopStory.model_validate(
            {
                "id": str(raw["storyid"]),
                "title": raw.get("title") or "",
                "themes": (themes,) if isinstance(themes, str) else themes,
                "split": raw.get("split") or split,
                "panels": panels,
            }
        )
    except ValidationError as error:
        raise _field_error(place, error) from error


def _parse_panel(background: Any, objects: Any, text: Any, place: str) -> AesopPanel:
    objects = [] if objects is None else objects
    if not isinstance(objects, list) or not all(isinstance(raw, dict) for raw in objects):
        raise StoryError(
            f'{place}: "image_data" {_describe_value(objects)}, not a list of objects. {_DATA_REMEDY}'
        )
    try:
        return AesopPanel.model_validate(
            {"background": background, "clips": [*map(_clip_fields, objects)], "text": text or ""}
        )
    except ValidationError as error:
        path = error.errors()[0]["loc"]
        if path[0] == "clips":
            name = objects[int(path[1])].get("name")
            place += f", object {int(path[1]) + 1}" + (f" ({name})" if name else "")
        raise _field_error(place, error) from error


def _clip_fields(raw: dict[str, Any]) -> dict[str, Any]:
    kind, pose = raw.get("objclass"), raw.get("pose")
    if isinstance(pose, list) and len(pose) == len(set(_TODDLER_PARTS)):
        pose = [pose[part] for part in _TODDLER_PARTS]
    # A joint that is null leaves the whole pose unknown.
    is_posed = kind == "human" and not (isinstance(pose, list) and (not pose or None in pose))
    return {
        **raw,
        "kind": kind,
        "identity": raw.get("type_name") or raw.get("name"),
        "angles": pose if is_posed else None,
        "pose": pose if kind == "animal" else None,
    }


def _field_error(place: str, error: ValidationError) -> StoryError:
    fault = error.errors()[0]
    field = next(part for part in reversed(fault["loc"]) if isinstance(part, str))
    if fault["type"] == "missing" or fault["input"] is None:
        problem = _describe_value(None)
    elif fault["type"] in ("too_short", "too_long"):
        problem = f"has {len(fault['input'])} angles, and a person has {len(JOINTS)}, or a toddler 8"
    else:
        wanted = re.sub(r"^\w+ should|, (unable|got) .*", "", fault["msg"]).replace("tuple", "list")
        problem = f"{_describe_value(fault['input'])}, and should{wanted}"
    return StoryError(f'{place}: "{_PUBLISHED_KEYS.get(field, field)}" {problem}. {_DATA_REMEDY}')


def _describe_value(value: object) -> str:
    return "is missing" if value is None else f"is {reprlib.repr(value)}"
