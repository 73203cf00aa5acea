"""Pictures with a box round each thing, as VOC's XML or COCO's JSON."""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from talewright.corpora.coco import coco_files, read_coco
from talewright.corpora.pictures import Album, Box, Picture, files_under, split_of
from talewright.corpora.texts import read_lines
from talewright.errors import StoryError, warn

# A later list overrules an earlier one.
_LISTS = {"trainval": "train", "train": "train", "val": "validation", "test": "test"}
_HEAD = 4096


class Thing(NamedTuple):
    label: str
    box: Box
    is_hard: bool = False
    """VOC's "difficult", or one of COCO's crowds."""


class Boxed(NamedTuple):
    picture: Picture
    things: tuple[Thing, ...]


def box_files(data: Path) -> list[Path]:
    if not data.is_dir():
        return [data] if {".xml", ".json"} & set(map(str.lower, data.suffixes)) else []
    files = files_under(data)
    return coco_files(files, "instances") or list(filter(_is_voc, files))


def _is_voc(file: Path) -> bool:
    """Cameras leave XML files of their own."""
    if file.suffix.lower() != ".xml":
        return False
    with suppress(OSError), file.open("rb") as content:
        return b"<annotation" in content.read(_HEAD).replace(b"\0", b"")
    return True


def read_boxes(data: Path) -> dict[str, list[Boxed]]:
    """Return the pictures of each split."""
    if not (files := box_files(data)):
        raise StoryError(f"{data} holds no boxes. Give a folder with VOC's XML or COCO's instances JSON.")
    album, splits = Album(data), dict[str, list[Boxed]]()
    listed = {
        name.strip(): split
        for stem, split in _LISTS.items()
        for file in data.glob(f"**/ImageSets/Main/{stem}.txt")
        for name in read_lines(file)
    }
    for file in files:
        split = split_of(file.parent, data)
        if file.suffix.lower() != ".xml":
            splits.setdefault(split_of(file, data), []).extend(_coco(file, album))
        elif file.stem in listed or not listed:
            splits.setdefault(listed.get(file.stem, split), []).append(_voc(file, album, split))
    return splits


def _coco(file: Path, album: Album) -> Iterator[Boxed]:
    coco = read_coco(file)
    names = {each.id: each.name for each in coco.categories}
    things: dict[object, list[Thing]] = {}
    for each in coco.annotations:
        if each.bbox and each.category_id is not None:
            left, top, width, height = each.bbox
            thing = Thing(names[each.category_id], (left, top, left + width, top + height), each.iscrowd)
            things.setdefault(each.image_id, []).append(thing)
    for number, picture in coco.pictures(album, file).items():
        yield _boxed(picture, things.get(number, []), file)


def _voc(file: Path, album: Album, split: str) -> Boxed:
    try:
        root = ElementTree.parse(file).getroot()
        things = list(map(_voc_thing, root.findall("object")))
    except (OSError, ValueError, LookupError, ElementTree.ParseError) as error:
        raise StoryError(
            f"{file} is not VOC's XML: {error}. Save it again from the labelling tool."
        ) from error
    # Its own name comes first, since the one inside is often that on the labeller's machine.
    return _boxed(album.find(file.stem, root.findtext("filename", ""), near=file, split=split), things, file)


def _voc_thing(element: ElementTree.Element) -> Thing:
    """VOC counts pixels from 1, and a box holds its last."""
    left, top, right, bottom = (
        float(element.findtext(f"bndbox/{edge}", "")) for edge in ("xmin", "ymin", "xmax", "ymax")
    )
    label = element.findtext("name", "").strip()
    if not label or not math.isfinite(left + top + right + bottom):
        raise ValueError("an object has no name or no place")
    box = max(left - 1, 0), max(top - 1, 0), right, bottom
    return Thing(label, box, element.findtext("difficult", "").strip() == "1")


def _boxed(picture: Picture, things: list[Thing], file: Path) -> Boxed:
    kept = tuple(each for each in things if each.box[0] < each.box[2] and each.box[1] < each.box[3])
    if len(kept) < len(things):
        warn(f"{file} has an empty box for {picture.file.name}, which is left out.")
    return Boxed(picture, kept)
