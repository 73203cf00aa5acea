"""A class list: each child's name, and perhaps their pronouns, look and drawing."""

import csv
import re
import unicodedata
from collections.abc import Collection, Sequence
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from talewright.errors import StoryError, warn
from talewright.files import limits
from talewright.files.tables import Record, column_key, normalise_cell, parse_table, read_table_as

_NAME_COLUMNS = [
    (header,)
    for header in (
        *("name", "first name", "forename", "given name", "names", "child", "pupil", "student"),
        *("child name", "child's name", "pupil name", "student name", "full name"),
    )
]
_OTHER_COLUMNS = (
    ("pronouns", "pronoun", "gender", "sex"),
    ("look", "looks", "description", "appearance"),
    ("drawing", "drawings", "picture"),
)
_USUAL_HEADERS = (["name", "pronouns", "look"], ["name", "pronouns", "look", "drawing"])
_TITLE = re.compile(r"(?i).*\bclass\b.*|(?:year|grade|form|room) ?\d.*")
_NAME = re.compile(
    r"(?:\d+[.)]|[-•*])?\s*(?:[^,(]+,)?(?P<name>.*?)(?:\((?P<pronouns>[a-z/ ]+)\))?", re.DOTALL
)
_PASTED = "the class list"


class Child(NamedTuple):
    row: int
    name: str
    pronouns: str = ""
    look: str = ""
    drawing: str = ""
    """A file's name, as it was typed."""


def read_class_list(path: Path) -> list[Child]:
    return _children(*read_table_as(path, _NAME_COLUMNS), str(path))


def parse_class_list(text: str) -> list[Child]:
    """Read cells that were pasted from a spreadsheet, or typed lines. With no header, they are in order."""
    lines = text.removeprefix("\ufeff").splitlines()
    if len(text) > limits.DRAFT_BYTES:
        raise _too_many(len(lines), _PASTED)
    rows = [(number, row) for number, row in enumerate(map(_cells, lines), 1) if any(row)]
    if rows and not any(rows[0][1][1:]) and _TITLE.fullmatch(rows[0][1][0]):
        del rows[0]
    headers = {column_key(name) for (name,) in _NAME_COLUMNS}
    if rows and re.findall(r"\w+", lines[rows[0][0] - 1].lower()) in _USUAL_HEADERS:
        del rows[0]
    elif any(column_key(cell) in headers for _, row in rows[:3] for cell in row):
        return _children(*parse_table("\n".join(lines), _NAME_COLUMNS, _PASTED), _PASTED)
    return _check_children([Child(number, *row[:4]) for number, row in rows], _PASTED)


def match_drawings(children: Sequence[Child], files: Collection[str]) -> list[Child]:
    """Give each child the file that their row names, or else one that is named after them alone."""
    owners = {file: [child for child in children if _is_named_after(file, child)] for file in files}
    found = []
    for child in children:
        if child.drawing:
            wanted = _name_key(PureWindowsPath(child.drawing).name)
            file = next(
                (each for each in files if wanted in (_name_key(each), _name_key(Path(each).stem))), ""
            )
            if not file:
                raise StoryError(
                    f'The drawing "{child.drawing}" in row {child.row} has not been added. '
                    "Add it, or take it off the list."
                )
        else:
            file = next((each for each in files if owners[each] == [child]), "")
        found.append(child._replace(drawing=file))
    if unused := [file for file in files if all(file != child.drawing for child in found)]:
        warn(f"These drawings are in no book: {', '.join(unused)}. Name each in its child's row.")
    return found


def _is_named_after(file: str, child: Child) -> bool:
    names = (child.name, child.name.split()[0])
    return not child.drawing and _name_key(Path(file).stem) in map(_name_key, names)


def _name_key(name: str) -> str:
    """A file's name often lacks the accents and spaces of a child's."""
    return column_key(unicodedata.normalize("NFD", name))


def _cells(line: str) -> list[str]:
    """In a typed line, the look has commas of its own."""
    delimiter = next((mark for mark in "\t;" if mark in line), ",")
    cells = [*map(normalise_cell, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))]
    if delimiter != ",":
        return cells
    drawing = [cells.pop()] if len(cells) > 1 and Path(cells[-1]).suffix[1:].isalpha() else []
    return [*[*cells, "", ""][:2], ", ".join(filter(None, cells[2:])), *drawing]


def _children(layout: Sequence[str], records: Sequence[Record], source: str) -> list[Child]:
    present = list(records[0]) if records else []
    wanted = [("first name", *layout), *_OTHER_COLUMNS]
    columns = [next((each for each in names if each in present), "") for names in wanted]
    if unread := [each for each in present if each not in columns and any(row[each] for row in records)]:
        warn(f"Only name, pronouns, look and drawing are read from {source}, and not {', '.join(unread)}.")
    return _check_children(
        [Child(row.row, *(row.get(each, "") for each in columns)) for row in records], source
    )


def _check_children(children: list[Child], source: str) -> list[Child]:
    if not children:
        raise StoryError(f"There are no children in {source}. Give one a line: name, pronouns, look.")
    if len(children) > limits.CHILDREN:
        raise _too_many(len(children), source)
    children = [_tidied(child) for child in children]
    for child in children:
        if not any(map(str.isalnum, child.name)):
            raise StoryError(f"Row {child.row} of {source} has no name. Fill it in, or delete the row.")
    return children


def _tidied(child: Child) -> Child:
    """Read "1. Khan, Amir (he)" as a register means it."""
    found = len(child.name) <= limits.NAME_CHARACTERS and _NAME.fullmatch(child.name)
    if not found:
        return child
    return child._replace(name=found["name"].strip(), pronouns=child.pronouns or found["pronouns"] or "")


def _too_many(count: int, source: str) -> StoryError:
    return StoryError(f"There are {count:,} rows in {source}; the limit is {limits.CHILDREN}. Split it up.")
