"""Pictures with captions, as Flickr8k, Flickr30k, COCO and Conceptual Captions publish them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from talewright.corpora.coco import coco_files, read_coco
from talewright.corpora.pictures import UNSPLIT, Album, Picture, files_under, split_named
from talewright.corpora.texts import malformed, read_lines
from talewright.errors import StoryError
from talewright.files.tables import is_table, parse_table, read_table_as

_TOKEN_FILE = re.compile(r"(?<!\.lemma)\.token(\.txt)?(\.gz)?$", re.IGNORECASE)
_TOKEN_LINE = re.compile(r"(.+?)(?:\.1)?#\d+\s+(.*)")
_CONCEPTUAL_LINE = re.compile(r"(.*)\t\s*(https?://.*)")
_SPACE_BEFORE_MARK = re.compile(r" (?=[.,!?;:](?: |$)|'s\b|n't\b)")
_COLUMNS = ("image", "caption")
_TABLE_AS_TEXT = "captions.txt"  # As most copies of Flickr8k have it.

_Row = tuple[str, Picture, str]
"""A split, a picture and one of its captions."""


class Captioned(NamedTuple):
    picture: Picture
    captions: tuple[str, ...]


def read_captions(data: Path) -> dict[str, list[Captioned]]:
    """Return the pictures of each split. `data` is the set's folder, or one file of captions in it."""
    album = Album(data)
    splits: dict[str, dict[Picture, list[str]]] = {}
    for file in _caption_files(data):
        for split, picture, caption in _rows(file, album):
            if text := _SPACE_BEFORE_MARK.sub("", " ".join(caption.split())):
                splits.setdefault(split, {}).setdefault(picture, []).append(text)
    if not splits:
        raise StoryError(
            f"{data} holds no captions. Give the folder of Flickr8k, COCO or Conceptual Captions, or a table "
            "with the columns image and caption."
        )
    return {
        split: [Captioned(picture, tuple(captions)) for picture, captions in pictures.items()]
        for split, pictures in splits.items()
    }


def _caption_files(data: Path) -> list[Path]:
    if not data.is_dir():
        return [data]
    files = files_under(data)
    tokens = [file for file in files if _TOKEN_FILE.search(file.name)]
    tables = [file for file in files if is_table(file) or file.name.lower() == _TABLE_AS_TEXT]
    return tokens or coco_files(files, "captions") or tables


def _rows(file: Path, album: Album) -> Iterator[_Row]:
    if _TOKEN_FILE.search(file.name):
        return _flickr(file, album)
    if ".json" in file.suffixes:
        return _coco(file, album)
    if ".tsv" in file.suffixes and _CONCEPTUAL_LINE.match(next(filter(str.strip, read_lines(file)), "")):
        return _conceptual(file, album)
    if is_table(file):
        _, rows = read_table_as(file, [_COLUMNS])
    else:
        _, rows = parse_table("\n".join(read_lines(file)), [_COLUMNS], str(file))
    return ((split_named(file.name), album.find(row["image"]), row["caption"]) for row in rows)


def _flickr(file: Path, album: Album) -> Iterator[_Row]:
    split_of = {
        name.strip(): split_named(listing.name)
        for listing in sorted(file.parent.glob("*Images.txt"))
        for name in read_lines(listing)
    }
    for number, line in enumerate(read_lines(file), 1):
        if found := _TOKEN_LINE.fullmatch(line.strip()):
            if found[1] in split_of or not split_of:
                yield split_of.get(found[1], UNSPLIT), album.find(found[1]), found[2]
        elif line.strip():
            raise malformed(file, number, "a picture's name, #, a number, a tab and a caption")


def _coco(file: Path, album: Album) -> Iterator[_Row]:
    coco = read_coco(file)
    pictures = coco.pictures(album, file)
    for each in coco.annotations:
        yield split_named(file.name), pictures[each.image_id], each.caption


def _conceptual(file: Path, album: Album) -> Iterator[_Row]:
    """The set gives only addresses. A picture is known by its row, from 0, or by the end of its address."""
    split = split_named(file.name)
    folders = {split_named(each.name): each for each in file.parent.glob("*/")}
    if split != UNSPLIT and folders.keys() - {UNSPLIT}:
        if split not in folders:  # Its pictures were not fetched, and another split's have the same numbers.
            return
        album = Album(folders[split])
    for row, line in enumerate(filter(str.strip, read_lines(file))):
        if not (found := _CONCEPTUAL_LINE.match(line)):
            raise malformed(file, row + 1, "a caption, a tab and a picture's address")
        yield split, album.find(f"{row}.jpg", urlsplit(found[2].strip()).path), found[1]
