"""`tell --batch`: a book for each row of a table, written side by side."""

import hashlib
import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pydantic import BaseModel, JsonValue

from talewright.book.batch_rows import parse_cast, parse_number
from talewright.book.saving import restore_editions, save_new_book
from talewright.book.steps import as_tuple, stage_book
from talewright.book.telling import brief_for, story_of
from talewright.errors import StoryError, StoryWarning, warn
from talewright.files import limits
from talewright.files.book_folder import BookFolder, check_writable
from talewright.files.books import Book, books_in, folder_name, load_book
from talewright.files.language import warn_if_not_english
from talewright.files.reading import StrPath, check_typed
from talewright.files.tables import Record, read_table_with_faults
from talewright.runtime.engines import Engine, open_engine
from talewright.runtime.engines.base import run_batched
from talewright.runtime.parser import load_parser
from talewright.runtime.progress import progress
from talewright.story import Story
from talewright.writing.brief import DEFAULT_AGE, Brief, resolve_seed
from talewright.writing.context import CANDIDATES
from talewright.writing.methods import check_method, choose_method, write_story
from talewright.writing.ranking import Critic

_COLUMNS = ("premise", "cast", "age", "pages", "title", "author", "dedication", "seed")
_MARK = "row"
"""The key in `made_with` by which a later run knows a row's book, wherever the row has moved to."""
# Books that wait beside those being written, so that a place in the batch is never left empty.
_WAITING = 2


class BatchRow(BaseModel, frozen=True):
    """What became of one row of the table: it has a folder and a story, or else an error."""

    row: int
    """Its number as a spreadsheet shows it."""
    folder: Path | None = None
    story: Story | None = None
    kept: bool = False
    """An earlier run made the book."""
    error: str | None = None


@dataclass(frozen=True)
class _Order:
    row: Record
    mark: str
    folder: BookFolder
    brief: Brief
    drawings: dict[str, bytes]
    method: str


def tell_batch(
    table: StrPath,
    output: StrPath,
    *,
    pages: int | None = None,
    age: int = DEFAULT_AGE,
    cast: Sequence[str] = (),
    author: str | None = None,
    dedication: str | None = None,
    seed: int | None = None,
    method: str = "default",
    quick: bool = False,
    writer: StrPath | None = None,
    writer_model: str | None = None,
    adapter: StrPath | None = None,
    force: bool = False,
) -> list[BatchRow]:
    """Make a book for each row of a table, each in a folder of its own in `output`.

    A row that fails is warned of, and the rest are made. Books that an earlier call finished are kept, unless
    `force` is given. The arguments from `pages` to `dedication` fill empty cells.
    """
    shelf, first_seed = Path(output), resolve_seed(seed)
    check_method(method)
    check_typed(author=[author], dedication=[dedication])
    brief_for("The options", pages, age, cast, (), first_seed)
    rows = _read_rows(Path(table))
    check_writable(shelf)
    given = {"pages": str(pages or ""), "age": str(age), "author": author, "dedication": dedication}
    for row in rows:
        row.update({column: text for column, text in given.items() if text and not row.get(column)})
    results: list[BatchRow] = []
    orders: list[_Order] = []
    places = list(_places(rows, as_tuple(cast), shelf))
    for place, (row, mark, folder, story) in enumerate(places):
        if story and not force:
            results.append(BatchRow(row=row.row, folder=folder, story=story, kept=True))
            with suppress(StoryError):  # A kept book need not be writable.
                restore_editions(BookFolder(folder))
            continue
        with _as_row(row, results):
            brief, drawings = _brief_of(row, cast, first_seed + place, Path(table).parent)
            claimed = _claim(folder, force)
            chosen = choose_method(method, brief, writer, adapter)
            orders.append(_Order(row, mark, claimed, brief, drawings, chosen))

    if orders:
        with closing(open_engine(writer, writer_model, load_parser, adapter, wide=True)) as engine:
            _make(orders, engine, quick, adapter, results)

    listed = {folder for _, _, folder, _ in places}
    if others := [each.name for each in books_in(shelf) if each not in listed]:
        warn(
            f"{output} also holds {', '.join(others)}, which no row asks for. Delete any that is not wanted."
        )
    return sorted(results, key=lambda result: result.row)


def _make(
    orders: Sequence[_Order], engine: Engine, quick: bool, adapter: StrPath | None, results: list[BatchRow]
) -> None:
    """Save each book as soon as it is written."""
    with Critic() as critic, progress(f"Making {len(orders)} books", len(orders)) as advance:
        write = partial(write_story, quick=quick, critic=critic)
        tasks = [
            partial(write, brief=each.brief, method=each.method, title=each.row.get("title"))
            for each in orders
        ]
        at_once = engine.batch_size // (1 if quick else CANDIDATES) + _WAITING
        for place, written in run_batched(engine, tasks, at_once):
            order = orders[place]
            with _as_row(order.row, results):
                made_with: dict[str, JsonValue] = {"writer": engine.name, "method": order.method}
                made_with |= {"quick": quick, _MARK: order.mark}
                results.append(_saved(story_of(written.result(), order.brief, made_with, adapter), order))
            advance(1)


def _read_rows(table: Path) -> list[Record]:
    _, rows = read_table_with_faults(table, [["premise"]])
    if not rows:
        raise StoryError(f"There are no premises in {table}. Give one a row, under the header.")
    if len(rows) > limits.BATCH_ROWS:
        raise StoryError(
            f"There are {len(rows):,} rows in {table}; the limit is {limits.BATCH_ROWS:,}. Split it up."
        )
    if unread := [each for each in rows[0] if each not in _COLUMNS and any(row[each] for row in rows)]:
        warn(f"Only {', '.join(_COLUMNS)} are read from {table}, and not {', '.join(unread)}.")
    return rows


def _places(
    rows: Sequence[Record], cast: Sequence[str], shelf: Path
) -> Iterator[tuple[Record, str, Path, Story | None]]:
    """Yield each row with its mark, its folder, and its book if an earlier run made it."""
    seen = Counter[str]()
    marks = []
    for row in rows:
        cells = repr([*(row.get(column, "") for column in _COLUMNS), *(() if row.get("cast") else cast)])
        seen[cells] += 1
        marks.append(hashlib.sha256(f"{cells} {seen[cells]}".encode()).hexdigest()[:12])
    earlier = _earlier_books(shelf)
    taken = {earlier[mark][0].name for mark in marks if mark in earlier}
    digits = max(2, len(str(len(rows))))
    for number, (row, mark) in enumerate(zip(rows, marks, strict=True), 1):
        name = folder_name(f"{number:0{digits}} {row['premise']}", taken)
        folder, story = earlier.get(mark, (shelf / name, None))
        yield row, mark, folder, story


def _earlier_books(shelf: Path) -> dict[str, tuple[Path, Story]]:
    found: dict[str, tuple[Path, Story]] = {}
    for folder in books_in(shelf):
        try:
            story = load_book(folder).story
        except StoryError as error:
            warn(str(error))
        else:
            found.setdefault(str(story.made_with.get(_MARK)), (folder, story))
    return found


def _claim(folder: Path, force: bool) -> BookFolder:
    # Editions with no story.json do not count as a book: a kill may have left them.
    claimed = BookFolder(folder).claim(force=True)
    if claimed.claimed and not force:
        raise StoryError(
            f"{folder} holds a book that was asked for differently. "
            "Move or delete that folder, or add --force to make every book again."
        )
    return claimed


def _brief_of(row: Record, cast: Sequence[str], seed: int, folder: Path) -> tuple[Brief, dict[str, bytes]]:
    if row.fault:
        raise row.fault
    check_typed(**{column: [row.get(column)] for column in ("title", "author", "dedication")})
    pages, age, own_seed = (parse_number(row, column) for column in ("pages", "age", "seed"))
    own_cast = parse_cast(row)
    asked = brief_for(
        row["premise"],
        pages,
        age or 0,
        own_cast or cast,
        (),
        seed if own_seed is None else own_seed,
        folder if own_cast else Path(),
    )
    warn_if_not_english(row["premise"])
    return asked


def _saved(story: Story, order: _Order) -> BatchRow:
    row = order.row
    story = story.replace(author=row.get("author") or None, dedication=row.get("dedication") or None)
    story = save_new_book(stage_book(Book(story, order.drawings), order.brief.seed), order.folder, "tell")
    return BatchRow(row=row.row, folder=order.folder.path, story=story)


@contextmanager
def _as_row(row: Record, results: list[BatchRow]) -> Iterator[None]:
    """Keep a failure to its row, and say which row any note is about."""
    with warnings.catch_warnings(record=True, action="always", category=StoryWarning) as notes:
        try:
            yield
        except StoryError as error:
            cause = re.sub(r"--(?=(?:pages|age) from)", "", str(error))  # The cell is at fault, not a flag.
            results.append(BatchRow(row=row.row, error=cause))
            warn(f"No book was made. {cause}")
    for message in dict.fromkeys(str(note.message) for note in notes if note.category is StoryWarning):
        warn(f"Row {row.row}: {message}")
