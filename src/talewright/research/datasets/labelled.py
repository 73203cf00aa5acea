"""Pictures with one label each: a folder for each label, ImageNet's and miniImageNet's files, or boxes."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

from talewright.errors import StoryError, warn
from talewright.files.photos import is_photo
from talewright.files.tables import read_table
from talewright.research.datasets.boxes import box_files, read_boxes
from talewright.research.datasets.picture_sets import UNSPLIT, PictureIndex, list_files, split_from_name
from talewright.vision.pictures import LabelledImage, Picture

_SYNSET = re.compile(r"n\d{8}")
_SPLIT_FOLDER = re.compile(r"(train(ing)?|val(id(ation)?)?|dev|test(ing)?)([-_ ]?(set|images|\d+))?", re.I)
_MINI_IMAGENET = ("train.csv", "val.csv", "test.csv")


def read_labelled(data: Path) -> dict[str, list[LabelledImage]]:
    """Return the pictures of each split. In a detection data set, each box is cropped as a picture."""
    splits: dict[str, list[LabelledImage]] = {}
    tables = [data / name for name in _MINI_IMAGENET if (data / name).is_file()]
    rows = _from_tables(tables) if tables else _from_boxes(data) if box_files(data) else _from_folders(data)
    for split, example in rows:
        splits.setdefault(split, []).append(example)
    if not splits:
        raise StoryError(
            f"{data} holds no labelled pictures. Give a folder with a folder of pictures for each label."
        )
    return splits


def _from_boxes(data: Path) -> Iterator[tuple[str, LabelledImage]]:
    for split, part in read_boxes(data).items():
        for annotated in part:
            for obj in annotated.objects:
                if not obj.is_difficult:
                    yield split, LabelledImage(Picture(annotated.picture.file, obj.box), obj.label)


def _from_tables(tables: list[Path]) -> Iterator[tuple[str, LabelledImage]]:
    index = PictureIndex(tables[0].parent)
    for table in tables:
        for row in read_table(table, ("filename", "label")):
            picture = index.find(row["filename"], near=table)
            yield split_from_name(table.name), LabelledImage(picture, row["label"])


def _from_folders(data: Path) -> Iterator[tuple[str, LabelledImage]]:
    files = {file: file.relative_to(data).parts[:-1] for file in list_files(data)}
    parts = _split_folders(files)
    for file, folders in files.items():
        depth = next((at for at in range(1, len(folders) + 1) if folders[:at] in parts), 0)
        split = split_from_name(folders[depth - 1]) if depth else UNSPLIT
        folders = tuple(name for name in folders[depth:] if name.lower() != "images")
        synset = _SYNSET.match(file.name)
        label = folders[0] if folders else synset and synset[0]
        if label and is_photo(file):
            yield split, LabelledImage(Picture(file), label)
        elif folders and file.suffix.lower() not in (".txt", ".db", ".ini", ".xml"):
            warn(f"{file} is not a JPEG, PNG, WebP or HEIC picture. It is left out.")


def _split_folders(files: Mapping[Path, tuple[str, ...]]) -> set[tuple[str, ...]]:
    """Return the folders that are splits. "train" is a label unless it, or a sibling split, holds labels."""
    named = {
        f[:at]
        for f in set(files.values())
        for at in range(1, len(f) + 1)
        if split_from_name(f[at - 1]) != UNSPLIT
    }
    above_labels = {
        folders[:at]
        for file, folders in files.items()
        for at in range(1, len(folders) + bool(_SYNSET.match(file.name)))
    }
    siblings = Counter(each[:-1] for each in named)
    parents = {e[:-1] for e in named & above_labels if siblings[e[:-1]] > 1 or _SPLIT_FOLDER.fullmatch(e[-1])}
    return {each for each in named if each[:-1] in parents}
