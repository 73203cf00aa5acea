"""Pictures with captions, as Flickr8k, Flickr30k, COCO and Conceptual Captions publish them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from talewright.errors import StoryError
from talewright.files.data_files import line_error, read_lines
from talewright.files.tables import Record, is_table, parse_table, read_table
from talewright.research.datasets.coco import coco_files, read_coco
from talewright.research.datasets.picture_sets import (
    UNSPLIT,
    PictureIndex,
    list_files,
    split_from_name,
    split_from_path,
)
from talewright.vision.pictures import Picture

_TOKEN_FILE = re.compile(r"(?<!\.lemma)\.token(\.txt)?(\.gz)?$", re.IGNORECASE)
_TOKEN_LINE = re.compile(r"(.+?)(?:\.1)?#\d+\s+([^\r]*)")
_CONCEPTUAL_LINE = re.compile(r"(.*)\t\s*(https?://.*)")
_SPACE_BEFORE_MARK = re.compile(r" (?=[.,!?;:](?: |$)|'s\b|n't\b)")
_COLUMNS = ("image", "caption")
_TABLE_AS_TEXT = "captions.txt"  # As most copies of Flickr8k have it.

_Row = tuple[str, Picture, str]
"""A split, a picture and one of its captions."""


class CaptionedImage(NamedTuple):
    picture: Picture
    captions: tuple[str, ...]


def read_captions(data: Path) -> dict[str, list[CaptionedImage]]:
    """Return the pictures of each split. `data` is the set's folder, or one file of captions in it."""
    index = PictureIndex(data)
    splits: dict[str, dict[Picture, list[str]]] = {}
    for file in _caption_files(data):
        for split, picture, caption in _rows(file, index, split_from_path(file, data)):
            if text := _SPACE_BEFORE_MARK.sub("", " ".join(caption.split())):
                splits.setdefault(split, {}).setdefault(picture, []).append(text)
    if not splits:
        raise StoryError(
            f"{data} holds no captions. Give the folder of Flickr8k, COCO or Conceptual Captions, or a table "
            "with the columns image and caption."
        )
    return {
        split: [CaptionedImage(picture, tuple(captions)) for picture, captions in pictures.items()]
        for split, pictures in splits.items()
    }


def _caption_files(data: Path) -> list[Path]:
    if not data.is_dir():
        return [data]
    files = list_files(data)
    tokens = [file for file in files if _TOKEN_FILE.search(file.name)]
    tables = [file for file in files if is_table(file) or file.name.lower() == _TABLE_AS_TEXT]
    return tokens or coco_files(files, "captions") or list(filter(_has_captions, tables)) or tables


def _has_captions(table: Path) -> bool:
    """Tell a table of captions from any other table in the folder."""
    with suppress(StoryError):
        return _is_conceptual(table) or bool(_read_caption_table(table))
    return "caption" in table.name.lower() or split_from_name(table.name) != UNSPLIT


def _rows(file: Path, index: PictureIndex, split: str) -> Iterator[_Row]:
    if _TOKEN_FILE.search(file.name):
        yield from _flickr_rows(file, index)
    elif ".json" in file.suffixes:
        coco = read_coco(file)
        pictures = coco.pictures(index, file)
        yield from ((split, pictures[each.image_id], each.caption) for each in coco.annotations)
    elif _is_conceptual(file):
        yield from _conceptual_rows(file, index, split)
    else:
        for row in _read_caption_table(file):
            row_split = split_from_name(row["split"]) if row.get("split") else split
            yield row_split, index.find(row["image"], near=file, split=row_split), row["caption"]


def _read_caption_table(file: Path) -> list[Record]:
    if is_table(file):
        return read_table(file, _COLUMNS)
    return parse_table("\n".join(read_lines(file)), [_COLUMNS], str(file))[1]


def _is_conceptual(file: Path) -> bool:
    first_line = next(filter(str.strip, read_lines(file)), "") if ".tsv" in file.suffixes else ""
    return bool(_CONCEPTUAL_LINE.match(first_line))


def _flickr_rows(file: Path, index: PictureIndex) -> Iterator[_Row]:
    listed = {
        name.strip(): split_from_name(listing.name)
        for listing in sorted(file.parent.glob("*Images.txt"))
        for name in read_lines(listing)
    }
    for number, line in enumerate(read_lines(file), 1):
        if match := _TOKEN_LINE.fullmatch(line.strip()):
            if match[1] in listed or not listed:
                yield listed.get(match[1], UNSPLIT), index.find(match[1], near=file), match[2]
        elif line.strip():
            raise line_error(file, number, "a picture's name, #, a number, a tab and a caption")


def _conceptual_rows(file: Path, index: PictureIndex, split: str) -> Iterator[_Row]:
    """The set gives only URLs. A picture's file is named by its row, from 0, or by the end of its URL."""
    folders = {split_from_name(each.name): each for each in file.parent.glob("*/")}
    if split != UNSPLIT and folders.keys() - {UNSPLIT}:
        if split not in folders:  # Its pictures were not fetched, and another split's have the same numbers.
            return
        index = PictureIndex(folders[split])
    for row, line in enumerate(filter(str.strip, read_lines(file))):
        if not (match := _CONCEPTUAL_LINE.match(line)):
            raise line_error(file, row + 1, "a caption, a tab and a picture's address")
        yield split, index.find(f"{row}.jpg", urlsplit(match[2].strip()).path), match[1]
