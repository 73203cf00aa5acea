"""Pictures with a box round each thing, as VOC's XML or COCO's JSON."""

import math
import mmap
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import NamedTuple
from xml.etree import ElementTree

from talewright.errors import StoryError, warn
from talewright.files.data_files import read_lines
from talewright.files.photos import is_photo
from talewright.research.datasets.coco import coco_files, read_coco
from talewright.research.datasets.picture_sets import (
    PictureIndex,
    list_files,
    split_from_name,
    split_from_path,
)
from talewright.vision.boxes import Annotation, Box
from talewright.vision.pictures import Picture

# Not VOC's lists for each class, such as cat_train.txt.
_LIST = re.compile(r"trainval|train(ing)?|val(id(ation)?)?|dev|test(ing)?", re.IGNORECASE)
_HEAD = 4096
_MOST_NAMED = 20


class AnnotatedImage(NamedTuple):
    picture: Picture
    objects: tuple[Annotation, ...]
    source: Path
    """The file that holds the boxes."""
    stated_size: tuple[float | None, ...] = ()
    """The picture's width and height, as that file has them."""


def box_files(data: Path) -> list[Path]:
    if not data.is_dir():
        return [data] if {".xml", ".json"} & set(map(str.lower, data.suffixes)) else []
    files = list_files(data)
    return coco_files(files, "instances") or list(filter(_is_voc, files)) or list(filter(_is_coco, files))


def _is_voc(file: Path) -> bool:
    """Cameras leave XML files of their own. An empty file is a damaged one, and has to be named."""
    if file.suffix.lower() != ".xml":
        return False
    with suppress(OSError), file.open("rb") as content:
        head = content.read(_HEAD).replace(b"\0", b"")
        return bool(re.search(rb"<annotation\b", head)) or not head.strip()
    return True


def _is_coco(file: Path) -> bool:
    """Each labelling tool has a name of its own for the file."""
    if file.suffix.lower() != ".json":
        return False
    with (
        suppress(OSError, ValueError),
        file.open("rb") as opened,
        mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        return all(content.find(key) >= 0 for key in (b'"images"', b'"annotations"', b'"categories"'))
    return False


def read_boxes(data: Path) -> dict[str, list[AnnotatedImage]]:
    """Return the pictures of each split. Labels that differ only in case or spacing are one label."""
    if not (files := box_files(data)):
        raise StoryError(f"{data} holds no boxes. Give a folder with VOC's XML or COCO's JSON.")
    album, splits = PictureIndex(data), dict[str, list[AnnotatedImage]]()
    listed = _listed(data, files) if files[0].suffix.lower() == ".xml" else None
    for file in files:
        split = split_from_path(file.parent, data)
        if file.suffix.lower() != ".xml":
            splits.setdefault(split_from_path(file, data), []).extend(_coco(file, album))
        elif listed is None or file in listed:
            splits.setdefault(listed[file] if listed else split, []).append(_voc(file, album, split))
    spellings: dict[str, str] = {}
    return {name: [_spelt_alike(each, spellings) for each in part] for name, part in splits.items()}


def _listed(data: Path, files: Sequence[Path]) -> dict[Path, str] | None:
    """Return the split that VOC's lists give each file, if there are any, and say what does not pair up."""
    splits = {}
    # trainval.txt comes first, so that the lists of its two parts overrule it.
    for file in sorted(
        data.glob("**/ImageSets/Main/*.txt"), key=lambda file: file.stem.lower() != "trainval"
    ):
        if _LIST.fullmatch(file.stem):
            split = "train" if file.stem.lower() == "trainval" else split_from_name(file.stem)
            for line in filter(None, map(str.strip, read_lines(file))):
                name = PureWindowsPath(line)
                splits[name.parent.name, name.stem if is_photo(Path(name.name)) else name.name] = split
    names = {
        file: next((e for e in ((file.parent.name, file.stem), ("", file.stem)) if e in splits), None)
        for file in files
    }
    if lost := sorted(splits.keys() - set(names.values())):
        warn(
            f"{data} lists {len(lost):,} pictures that have no XML, such as {lost[0][1]}. They are left out."
        )
    if splits and (unlisted := [file for file, name in names.items() if not name]):
        warn(
            f"{len(unlisted):,} files, such as {unlisted[0]}, are in no list of ImageSets. They are left out."
        )
    return {file: splits[name] for file, name in names.items() if name} if splits else None


def _spelt_alike(boxed: AnnotatedImage, spellings: dict[str, str]) -> AnnotatedImage:
    labels = (unicodedata.normalize("NFC", " ".join(each.label.split())) for each in boxed.objects)
    things = (
        thing._replace(label=spellings.setdefault(label.casefold().replace("’", "'"), label))
        for thing, label in zip(boxed.objects, labels, strict=True)
    )
    return boxed._replace(objects=tuple(things))


def _coco(file: Path, album: PictureIndex) -> Iterator[AnnotatedImage]:
    coco = read_coco(file)
    names = {each.id: each.name for each in coco.categories}
    things: dict[object, list[Annotation]] = {}
    for each in coco.annotations:
        if each.bbox is not None and each.category_id is not None:
            left, top, width, height = each.bbox or (0, 0, 0, 0)
            box = left, top, left + width, top + height
            thing = Annotation(names[each.category_id], box, is_difficult=each.iscrowd, is_crowd=each.iscrowd)
            things.setdefault(each.image_id, []).append(thing)
    pictures = coco.pictures(album, file)
    for image in coco.images:
        yield _boxed(pictures[image.id], things.get(image.id, []), file, (image.width, image.height))


def _voc(file: Path, album: PictureIndex, split: str) -> AnnotatedImage:
    try:
        root = ElementTree.parse(file).getroot()
        things = list(map(_voc_thing, root.findall("object")))
    except (OSError, ValueError, LookupError, ElementTree.ParseError) as error:
        raise StoryError(
            f"{file} is not VOC's XML: {error}. Save it again from the labelling tool."
        ) from error
    # Its own name comes first, since the one inside is often that on the labeller's machine.
    picture = album.find(file.stem, root.findtext("filename", "").strip(), near=file, split=split)
    size = (root.findtext(f"size/{side}", "").strip() for side in ("width", "height"))
    return _boxed(picture, things, file, tuple(int(each) if each.isdecimal() else None for each in size))


def _voc_thing(element: ElementTree.Element) -> Annotation:
    """VOC counts pixels from 1, and a box holds its last."""
    left, top, right, bottom = (
        float(element.findtext(f"bndbox/{edge}", "")) for edge in ("xmin", "ymin", "xmax", "ymax")
    )
    label = element.findtext("name", "").strip()
    if not label or not math.isfinite(left + top + right + bottom):
        raise ValueError("an object has no name or no place")
    is_hard, is_truncated = (
        element.findtext(flag, "").strip().lower() in ("1", "true") for flag in ("difficult", "truncated")
    )
    # A click with no drag, which would otherwise be a box of one pixel.
    corner = (left, top) if left == right or top == bottom else (left - 1, top - 1)
    box = max(corner[0], 0), max(corner[1], 0), right, bottom
    return Annotation(label, box, is_difficult=is_hard, is_truncated=is_truncated)


def _boxed(
    picture: Picture, things: list[Annotation], file: Path, size: tuple[float | None, ...]
) -> AnnotatedImage:
    kept = tuple(each for each in things if _has_area(each.box))
    if len(kept) < len(things):
        warn(f"{file} has an empty box for {picture.file.name}, which is left out.")
    return AnnotatedImage(picture, kept, file, size)


def _has_area(box: Box) -> bool:
    return box[0] < box[2] and box[1] < box[3]


def clip_annotations(examples: Sequence[AnnotatedImage]) -> list[AnnotatedImage]:
    """Cut each box to its picture, which must be readable, and say which boxes and sizes do not fit."""
    fitted, faults = [], []
    for each in examples:
        (width, height), name = each.picture.size, each.picture.file.name
        things = [thing for thing in (_cut(t, width, height) for t in each.objects) if _has_area(thing.box)]
        if each.stated_size and all(each.stated_size) and each.stated_size != (width, height):
            faults.append(
                f"{each.source} says that {name} is {' x '.join(f'{side:g}' for side in each.stated_size)}, "
                f"but it is {width} x {height}. If it was turned or scaled since, its boxes are misplaced."
            )
        if len(things) < len(each.objects):
            faults.append(f"{each.source} has a box that lies off {name}, which is left out.")
        fitted.append(each._replace(objects=tuple(things)))
    for fault in faults[:_MOST_NAMED]:
        warn(fault)
    if faults[_MOST_NAMED:]:
        warn(f"{len(faults[_MOST_NAMED:]):,} more boxes or sizes do not fit their pictures.")
    return fitted


def _cut(thing: Annotation, width: int, height: int) -> Annotation:
    left, top, right, bottom = thing.box
    return thing._replace(box=(max(left, 0), max(top, 0), min(right, width), min(bottom, height)))
