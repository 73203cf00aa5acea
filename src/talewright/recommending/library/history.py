"""Who read what: a table with a reader and a book in each row."""

from collections.abc import Sequence
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from talewright.errors import StoryError, warn
from talewright.files.tables import Record, read_table_as
from talewright.recommending.graph import Read
from talewright.recommending.library.books import Library, Volume, by_author
from talewright.recommending.library.catalogue import (
    ID_COLUMNS,
    TITLE_COLUMNS,
    build_catalogue,
    find_columns,
    parse_authors,
)
from talewright.story.phrases import fold_text

_PEOPLE = ("reader", "user", "child", "pupil", "student", "borrower", "patron", "member")
_READERS = (*(f"{who}{what}" for who in _PEOPLE for what in ("", " id", " name", "'s name")), "name", "who")
_LAYOUTS = [(reader, book) for reader in _READERS for book in (*TITLE_COLUMNS, *ID_COLUMNS, "item")]
_POOR_RATINGS = ("1", "2", "1.0", "2.0", "0.5", "1.5")


class History(NamedTuple):
    reads: frozenset[Read] = frozenset()
    disliked: frozenset[Read] = frozenset()
    """Those that were given one or two stars. They link nothing."""

    def reader(self, typed: str) -> str:
        names = sorted({reader for reader, _ in self.reads | self.disliked})
        for key in (_reader_key, fold_text):
            if len(found := [name for name in names if key(name) == key(typed)]) == 1:
                return found[0]
        nearest = ", ".join(f'"{name}"' for name in get_close_matches(typed.title(), names, 3, 0))
        raise StoryError(
            f'The history has no books of a reader called "{typed}". The nearest are: {nearest}.'
        )


def read_history(path: Path, library: Library | None) -> tuple[Library, History]:
    """With no library, the table's own titles and other columns make one."""
    (reader_column, book_column), rows = read_table_as(path, _LAYOUTS)
    books = library or build_catalogue(rows, book_column)
    handles, ratings = find_columns(rows, ID_COLUMNS), find_columns(rows, ["rating", "stars"])[:1]
    rows = [row for row in rows if any(row[column] for column in (book_column, *handles))]
    if nameless := [row.row for row in rows if not row[reader_column]]:
        warn(f"In {path}, row {nameless[0]} has a book but no reader. Such rows were left out.")
    if not (rows := [row for row in rows if row[reader_column]]):
        raise StoryError(f"{path} has no row with both a reader and a book. Fill it in, or leave it out.")

    @cache
    def matching(title: str, author: str, *ids: str) -> list[Volume]:
        found = books.matches(title) if title else []
        others = (by_author(found, author), *map(books.with_id, (*ids, title)))
        return next((volumes for volumes in (found, *others) if len(volumes) == 1), [])

    # However a name is spelt in each row, one spelling stands for the reader.
    names = {_reader_key(name): name for name in sorted({row[reader_column] for row in rows}, key=_tidiness)}
    has_titles = book_column not in ID_COLUMNS or not library
    reads, disliked, unmatched = set[Read](), set[Read](), []
    for row, people in zip(rows, parse_authors(rows), strict=True):
        title = row[book_column] if has_titles else ""
        if found := matching(title, "".join(people[:1]), *(row[column] for column in handles)):
            is_poor = any(row[column] in _POOR_RATINGS for column in ratings)
            (disliked if is_poor else reads).add((names[_reader_key(row[reader_column])], found[0].key))
        else:
            unmatched.append(row)
    if unmatched:
        cause = _explain_unmatched(unmatched[0], [book_column, *handles], books)
        if len(unmatched) == len(rows):
            raise StoryError(f"None of the books in {path} is in the library. {cause}")
        warn(f"{len(unmatched):,} of the {len(rows):,} rows of {path} could not be used. {cause}")
    return books, History(frozenset(reads), frozenset(disliked - reads))


def _reader_key(name: str) -> str:
    """Accents are kept: Zoe and Zoë may be two children."""
    return " ".join(normalize("NFKC", name).casefold().replace(".", " ").split())


def _tidiness(name: str) -> tuple[bool, int, str]:
    return not (name.islower() or name.isupper()), -len(name), name


def _explain_unmatched(row: Record, columns: Sequence[str], library: Library) -> str:
    column = next(column for column in columns if row[column])
    if column in TITLE_COLUMNS:
        return f"Row {row.row}: {library.why_not_found(row[column])}"
    return f'Row {row.row}: No one book has the {column} "{row[column]}".'
