"""A library from a table with a row for each book: one's own list, or a Goodreads or LibraryThing export."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from talewright.errors import StoryError
from talewright.files.tables import Record, column_key, read_table_as
from talewright.recommending.interactions import ITEM, Fact
from talewright.recommending.library.people import BLANKS, people_in, person_key
from talewright.recommending.library.relations import RELATIONS, fact_about
from talewright.recommending.library.shelves import Library, Volume
from talewright.recommending.library.titles import series_of, title_key, without_suffix
from talewright.story.phrases import folded

TITLES = ("title", "book title", "book", "book name", "book read")
HANDLES = ("book id", "item id", "isbn", "isbn13", "barcode")

_AUTHORS = ("author", "authors", "primary author", "author (first, last)", "author name", "writer")
_NAME_PARTS = (
    ("author first name", "first name"),
    ("author last name", "author surname", "last name", "surname"),
)
_CONTRIBUTORS = ("additional authors", "secondary author", "other authors", "illustrator", "illustrators")
_COLUMNS = {
    "series": ("series", "series name"),
    "character": ("character", "characters", "main character"),
    "place": ("place", "places", "setting"),
    "theme": ("theme", "themes", "subject", "subjects", "topic", "topics"),
    "tag": ("tag", "tags", "genre", "genres", "bookshelves", "shelves", "keywords", "category", "categories"),
    "level": ("level", "reading level", "book band", "band"),
    "age": ("age", "ages", "age range", "age group"),
}
_LISTED = ("character", "place", "theme", "tag")
_YEARS = ("original publication year", "year published", "publication year", "year", "published", "date")
_SAYS_NOTHING = BLANKS | {"read", "to read", "currently reading", "owned", "standalone", "stand alone", "yes"}
_YEAR = re.compile(r"\b(1[5-9]\d|20\d)\d\b")
_LABEL = re.compile(r"^(?:level|ages?)\s+", re.IGNORECASE)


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


def authors_of(rows: Sequence[Record]) -> list[list[str]]:
    """Return each row's authors."""
    columns = columns_of(rows, _AUTHORS)[:1] or [c for n in _NAME_PARTS for c in columns_of(rows, n)[:1]]
    cells = [" ".join([row[column] for column in columns]) for row in rows]
    return list(map(people_in(cells).__getitem__, cells))


def catalogued(rows: Sequence[Record], title_column: str) -> Library:
    """Rows with the same title and first author are one book, with the facts of them all."""
    rows = [row for row in rows if row[title_column]]
    titles, authors = [" ".join(row[title_column].split()) for row in rows], authors_of(rows)
    keys = _keys(titles, authors)
    handles, counts = columns_of(rows, HANDLES), columns_of(rows, ["ratings count"])
    volumes: dict[str, Volume] = {}
    for key, title, people, row in zip(keys, titles, authors, rows, strict=True):
        fame = int(row[counts[0]][:15]) if counts and row[counts[0]].isdecimal() else 0
        ids = tuple([row[column] for column in handles])
        volume = Volume(key, title, people[0] if people else "", ids, fame)
        if same := volumes.get(key):
            title, author = max(same.title, volume.title), max(same.author, volume.author)
            volume = Volume(key, title, author, same.handles + ids, max(same.fame, fame))
        volumes[key] = volume
    facts = _facts(keys, _mentions(rows, titles, authors))
    return Library(volumes.values(), facts, lambda: list(_facts(keys, _faint_mentions(rows))))


def _keys(titles: list[str], authors: list[list[str]]) -> list[str]:
    keys = [title_key(without_suffix(title)) for title in titles]
    by_key = defaultdict(list)
    for row, key in enumerate(keys):
        by_key[key].append(row)
    for key, same in by_key.items():
        if len(same) > 1:
            names = [(title_key(titles[row]), person_key("".join(authors[row][:1]))) for row in same]
            # A row whose author is left empty goes with the book's other rows.
            usual = dict(sorted(names))
            fuller = [f"{key}|{title}|{author or usual[title]}" for title, author in names]
            if len(set(fuller)) > 1:
                for row, name in zip(same, fuller, strict=True):
                    keys[row] = name
    return keys


def _mentions(
    rows: Sequence[Record], titles: list[str], authors: list[list[str]]
) -> Iterator[tuple[int, str, str]]:
    """Yield a row's number, a relation and a name. A series' name ends with a tab and the book's number."""
    for row, (title, people) in enumerate(zip(titles, authors, strict=True)):
        yield from ((row, "contributor" if place else "author", name) for place, name in enumerate(people))
        if series := series_of(title):
            yield row, "series", "\t".join(series)
    for column in columns_of(rows, _CONTRIBUTORS):
        named = people_in(record[column] for record in rows)
        yield from ((row, "contributor", name) for row, r in enumerate(rows) for name in named[r[column]])
    for relation, names in _COLUMNS.items():
        for column in columns_of(rows, names):
            values = {cell: _values(relation, cell) for cell in {record[column] for record in rows}}
            yield from ((row, relation, name) for row, r in enumerate(rows) for name in values[r[column]])


def _faint_mentions(rows: Sequence[Record]) -> Iterator[tuple[int, str, str]]:
    for column in columns_of(rows, ["publisher"]):
        yield from (
            (row, "publisher", name) for row, r in enumerate(rows) for name in _values("publisher", r[column])
        )
    for column in columns_of(rows, _YEARS)[:1]:
        yield from (
            (row, "decade", y[1] + "0") for row, r in enumerate(rows) if (y := _YEAR.search(r[column]))
        )


def _values(relation: str, cell: str) -> list[str]:
    if relation in _LISTED:
        # A librarian's subjects hold commas, and narrow as "Schools > Fiction".
        parts = re.split(r"[|;\n]" if re.search(r"[|;\n>]", cell) else ",", cell)
        values = [" ".join(re.split(" > | -- ", part)[0].split()) for part in parts]
    else:
        values = [_LABEL.sub("", " ".join(cell.split()))]
    values = [value for value in values if folded(value) not in _SAYS_NOTHING]
    return ["\t".join(series_of(f"({v})") or (v, "")) for v in values] if relation == "series" else values


def _facts(keys: list[str], mentions: Iterator[tuple[int, str, str]]) -> Iterator[Fact]:
    """One spelling stands for all those of a name, and books with numbers in a row are sequels."""
    plain = cache(lambda kind, name: (kind, person_key(name) if kind == "person" else folded(name)))
    spellings: dict[tuple[str, str], str] = {}
    numbered: dict[tuple[str, int], str] = {}
    facts: dict[tuple[str, str, str], None] = {}
    for key, relation, value in sorted((keys[row], relation, name) for row, relation, name in mentions):
        name, _, number = value.partition("\t")
        name = spellings.setdefault(plain(RELATIONS[relation].tail, name), name)
        facts[key, relation, name] = None
        if number:
            numbered.setdefault((name, int(number)), key)
    yield from (fact_about(*fact) for fact in facts)
    for (series, place), key in numbered.items():
        if sequel := numbered.get((series, place + 1)):
            yield Fact((ITEM, key), "sequel", (ITEM, sequel), RELATIONS["sequel"].strength)
