"""A library from a table with a row for each book: one's own list, or a Goodreads or LibraryThing export."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from talewright.corpora.interactions import ITEM, Fact
from talewright.errors import StoryError
from talewright.files.tables import Record, column_key, read_table_as
from talewright.recommend.library.relations import RELATIONS, fact_about
from talewright.recommend.library.shelves import Library, Volume, title_key, without_suffix
from talewright.story.phrases import folded

TITLES = ("title", "book title", "book", "book name")
HANDLES = ("book id", "item id", "isbn", "isbn13", "id")
AUTHORS = ("author", "authors", "primary author", "author (first, last)", "author name", "writer", "by")

_COLUMNS = {
    "contributor": "additional authors, secondary author, other authors, illustrator, illustrators",
    "series": "series",
    "character": "character, characters, main character",
    "place": "place, places, setting",
    "theme": "theme, themes, subject, subjects, topic, topics",
    "tag": "tag, tags, genre, genres, bookshelves, shelves, keywords, category, categories",
    "level": "level, reading level, book band, band",
    "age": "age, ages, age range, age group",
    "publisher": "publisher",
}
_YEARS = ("original publication year", "year published", "publication year", "year", "published", "date")
_NOT_TAGS = {"read", "to read", "currently reading", "your library", "owned", "default"}
_BLANKS = {"", "n a", "na", "none", "unknown", "various", "anonymous", "anon", "null", "nan"}
_SERIES = re.compile(
    r"\(([^()#]*?),? *(?:#|\b(?:book|vol\.?|volume) )(\d+(?:\.\d+)?)([^()]*)\)$", re.IGNORECASE
)
_YEAR = re.compile(r"\b(?:1[5-9]|20)\d\d\b")
_LISTS = re.compile(r"[|;,\n]")
_AUTHOR_LISTS = re.compile(r"[|;\n]| & | and ")
_GENERATION = re.compile(r",\s*(?=[JS]r\b)")
_ONE_VALUE = ("series", "level", "age", "publisher")


def read_catalogue(path: Path) -> Library:
    layout, rows = read_table_as(path, [[title] for title in TITLES])
    library = catalogued(rows, layout[0])
    if not library.volumes:
        raise StoryError(f"{path} lists no books. Put a title in each row under the header.")
    return library


def columns_of(rows: Sequence[Record], names: Sequence[str]) -> list[str]:
    """Return those of the table's columns that have one of the names, in the order of the names."""
    have = {column_key(column): column for column in (rows[0] if rows else ())}
    return [have[key] for key in map(column_key, names) if key in have]


def catalogued(rows: Sequence[Record], title_column: str) -> Library:
    """Rows with the same title and first author are one book, with the facts of them all."""
    authors, handles, years = (columns_of(rows, names) for names in (AUTHORS, HANDLES, _YEARS))
    fame = columns_of(rows, ["ratings count"])
    columns = [(name, c) for name, names in _COLUMNS.items() for c in columns_of(rows, names.split(", "))]
    volumes, facts = [], {}
    spellings: dict[str, str] = {}
    numbered: dict[str, dict[float, str]] = defaultdict(dict)
    for key, same in sorted(_books(rows, title_column, authors).items()):
        found = []
        for row in same:
            people = _people(_first(row, authors))
            found += [("contributor" if place else "author", name) for place, name in enumerate(people)]
            found += [(name, value) for name, column in columns for value in _values(name, row[column])]
            if year := _YEAR.search(_first(row, years)):
                found.append(("decade", year[0][:3] + "0"))
        title = max(row[title_column] for row in same)
        if series := _SERIES.search(title):
            found.append(("series", series[1] or without_suffix(title)))
            if not series[3].startswith(("-", "–")):  # A boxed set has no one place.
                numbered[_folded(found[-1][1])].setdefault(float(series[2]), key)
        for relation, value in found:
            if (plain := _folded(value)) not in _BLANKS:
                facts[key, relation, plain] = fact_about(key, relation, spellings.setdefault(plain, value))
        author = max((name for relation, name in found if relation == "author"), default="")
        ids = tuple(row[column] for row in same for column in handles)
        volumes.append(Volume(key, " ".join(title.split()), author, ids, _count(_first(same[0], fame))))
    return Library(volumes, [*facts.values(), *_sequels(numbered)])


def _books(rows: Sequence[Record], title_column: str, authors: list[str]) -> dict[str, list[Record]]:
    """Return the rows of each book, under its key."""
    by_title = defaultdict(list)
    for row in rows:
        if row[title_column]:
            by_title[title_key(without_suffix(row[title_column]))].append(row)
    books = {}
    for bare, same in by_title.items():
        if len(same) == 1:
            books[bare] = same
            continue
        names = [
            (title_key(r[title_column]), _folded("".join(_people(_first(r, authors))[:1]))) for r in same
        ]
        # A row whose author is left empty goes with the book's other rows.
        usual = {
            title: author for (title, author), _ in reversed(Counter(sorted(names)).most_common()) if author
        }
        editions = defaultdict(list)
        for (title, author), row in zip(names, same, strict=True):
            editions[f"{bare}|{title}|{author or usual.get(title, '')}"].append(row)
        books |= editions if len(editions) > 1 else {bare: same}
    return books


def _sequels(numbered: dict[str, dict[float, str]]) -> Iterator[Fact]:
    for places in numbered.values():
        whole = sorted(number for number in places if number.is_integer())
        for earlier, later in pairwise(whole):
            if later == earlier + 1:
                ends = (ITEM, places[earlier]), (ITEM, places[later])
                yield Fact(ends[0], "sequel", ends[1], RELATIONS["sequel"].strength)


def _first(row: Record, columns: list[str]) -> str:
    for column in columns:
        if row[column]:
            return row[column]
    return ""


@lru_cache(maxsize=20_000)
def _people(cell: str) -> tuple[str, ...]:
    """ "Dahl, Roald" is one person, and "Roald Dahl, Quentin Blake" two."""
    people = []
    for part in _AUTHOR_LISTS.split(_GENERATION.sub(" ", cell)):
        names = [" ".join(name.split()) for name in part.split(",") if name.strip()]
        is_inverted = len(names) == 2 and (" " not in names[0] or " " not in names[1] or names[1][-1] == ".")
        people += [" ".join(reversed(names))] if is_inverted else names
    return tuple(people)


def _values(relation: str, cell: str) -> Sequence[str]:
    if relation == "contributor":
        return _people(cell)
    values = [cell] if relation in _ONE_VALUE else _LISTS.split(cell)
    return [" ".join(value.split()) for value in values if _folded(value) not in _NOT_TAGS]


def _count(cell: str) -> float:
    return float(cell) if cell.isdecimal() else 0


_folded = lru_cache(maxsize=20_000)(folded)
