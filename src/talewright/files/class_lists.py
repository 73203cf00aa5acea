"""A class list: each child's name, and perhaps their pronouns, look and drawing."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from talewright.errors import StoryError
from talewright.files import limits
from talewright.files.tables import Record, parse_table, plain_cell, read_table_as

_NAME_COLUMNS = [("name",), ("first name",), ("child",), ("pupil",), ("student",)]
_USUAL_HEADER = ["name", "pronouns", "look"]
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
    rows = [_cells(line) for line in lines]
    if rows and [cell.casefold() for cell in rows[0]] == _USUAL_HEADER:
        rows[0] = []
    elif any(cell.casefold() == name for row in rows[:3] for cell in row for (name,) in _NAME_COLUMNS):
        return _children(*parse_table("\n".join(lines), _NAME_COLUMNS, _PASTED), _PASTED)
    return _checked([Child(number, *row[:4]) for number, row in enumerate(rows, 1) if any(row)], _PASTED)


def drawing_among(files: Iterable[str], child: Child) -> str | None:
    """Return the file that a child's row names, or else one that is named after the child."""
    wanted = _plain(PureWindowsPath(child.drawing).name if child.drawing else child.name)
    found = next((file for file in files if wanted in (_plain(file), _plain(Path(file).stem))), None)
    if child.drawing and not found:
        raise StoryError(
            f'The drawing "{child.drawing}" has not been added. Add it, or take it off the list.'
        )
    return found


def _plain(name: str) -> str:
    return plain_cell(name).casefold()


def _cells(line: str) -> list[str]:
    """In a typed line, the look has commas of its own."""
    delimiter = next((mark for mark in "\t;" if mark in line), ",")
    cells = [*map(plain_cell, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))]
    if delimiter != ",":
        return cells
    drawing = [cells.pop()] if len(cells) > 1 and Path(cells[-1]).suffix[1:].isalpha() else []
    return [*[*cells, "", ""][:2], ", ".join(filter(None, cells[2:])), *drawing]


def _children(layout: Sequence[str], records: Sequence[Record], source: str) -> list[Child]:
    def cell(record: Record, column: str) -> str:
        return record.get(column) or record.get(f"{column}s", "")

    children = [
        Child(each.row, each[layout[0]], cell(each, "pronoun"), cell(each, "look"), cell(each, "drawing"))
        for each in records
    ]
    return _checked(children, source)


def _checked(children: list[Child], source: str) -> list[Child]:
    if not children:
        raise StoryError(f"There are no children in {source}. Give one a line: name, pronouns, look.")
    if len(children) > limits.CHILDREN:
        raise _too_many(len(children), source)
    for child in children:
        if not any(map(str.isalnum, child.name)):
            raise StoryError(f"Row {child.row} of {source} has no name. Fill it in, or delete the row.")
    return children


def _too_many(count: int, source: str) -> StoryError:
    return StoryError(f"There are {count:,} rows in {source}; the limit is {limits.CHILDREN}. Split it up.")
