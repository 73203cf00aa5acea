"""Who read what: a table with a reader and a book in each row."""

import warnings
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path

from talewright.corpora.interactions import Read
from talewright.errors import StoryError, StoryWarning
from talewright.files.tables import Record, read_table_as
from talewright.recommend.library.catalogue import AUTHORS, HANDLES, TITLES, catalogued, columns_of
from talewright.recommend.library.shelves import Library, Volume
from talewright.story.phrases import folded

_READERS = (
    "reader",
    "user",
    "user id",
    "reader id",
    "child",
    "pupil",
    "student",
    "borrower",
    "patron",
    "name",
)
_LAYOUTS = [(reader, book) for reader in _READERS for book in (*TITLES, *HANDLES[:-1], "item")]


def read_history(path: Path, library: Library | None) -> tuple[Library, set[Read]]:
    """Return the reads. With no library, the table's own titles and other columns make one."""
    (reader_column, book_column), rows = read_table_as(path, _LAYOUTS)
    rows = [row for row in rows if row[reader_column] and row[book_column]]
    if not rows:
        raise StoryError(f"{path} has no row with both a reader and a book. Fill it in, or leave it out.")
    by_handle = book_column in HANDLES and library is not None
    library = library or catalogued(rows, book_column)
    authors = columns_of(rows, AUTHORS)
    # However a name is spelt in each row, one spelling stands for the reader.
    names = {reader_key(name): name for name in sorted({row[reader_column] for row in rows}, key=_tidiness)}
    found: dict[tuple[str, ...], list[Volume]] = {}
    unmatched: dict[tuple[str, ...], Record] = {}
    reads = set()
    for row in rows:
        book = (row[book_column], *(row[column] for column in authors[:1]))
        if book not in found:
            volumes = library.with_handle(book[0]) if by_handle else library.matches(book[0])
            found[book] = (
                volumes if len(volumes) < 2 else library.by_author(volumes, "".join(book[1:])) or volumes
            )
        if len(found[book]) == 1:
            reads.add((names[reader_key(row[reader_column])], found[book][0].key))
        else:
            unmatched.setdefault(book, row)
    if unmatched:
        _tell_of(list(unmatched.values()), book_column, library, path, is_all=not reads)
    return library, reads


def reader_key(name: str) -> str:
    """Accents are kept: Zoe and Zoë may be two children."""
    return " ".join(name.casefold().split())


def find_reader(typed: str, reads: set[Read]) -> str:
    names = sorted({reader for reader, _ in reads})
    for key in (reader_key, folded):
        if len(found := [name for name in names if key(name) == key(typed)]) == 1:
            return found[0]
    nearest = ", ".join(f'"{name}"' for name in get_close_matches(typed.title(), names, 3, 0))
    raise StoryError(f'The history has no reader called "{typed}". The nearest are: {nearest}.')


def _tidiness(name: str) -> tuple[bool, int, str]:
    return not (name.islower() or name.isupper()), -len(name), name


def _tell_of(rows: Sequence[Record], column: str, library: Library, path: Path, *, is_all: bool) -> None:
    try:
        library.find(rows[0][column])
        cause = f'No book has the {column} "{rows[0][column]}".'
    except StoryError as error:
        cause = str(error)
    first = f"Row {rows[0].row}: {cause}"
    if is_all:
        raise StoryError(f"None of the books in {path} is in the library. {first}")
    count = "1 book was" if len(rows) == 1 else f"{len(rows):,} books were"
    warnings.warn(f"{count} left out of {path}. {first}", StoryWarning, stacklevel=2)
