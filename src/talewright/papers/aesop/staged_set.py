"""A folder of drafts and books as panels. The rules stage a draft; a book keeps the pictures that it has."""

import hashlib
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

from pydantic import TypeAdapter

from talewright.drawing.staging.pipeline import stage_story
from talewright.drawing.staging.planning import plan_story
from talewright.files.books import STORY_FILE, Book, load_book
from talewright.papers.aesop.from_books import board_of
from talewright.papers.aesop.panels import Board, Panel
from talewright.reading.corpus.loading import CorpusStory
from talewright.reading.reader import read_pages, reader_version
from talewright.runtime import parser
from talewright.runtime.memo import cached_map
from talewright.story import Page, Scene, Story

_Stored = tuple[str, list[Panel], dict[str, tuple[str, ...]], str]
_STORED = TypeAdapter(_Stored)


def book_of(entry: CorpusStory, corpus: Path) -> Book:
    """A draft gives a book with no pictures."""
    place = corpus / entry.id if corpus.is_dir() and not (corpus / STORY_FILE).exists() else corpus
    if place.is_dir() or place.name == STORY_FILE:
        return load_book(place)
    pages = tuple(Page(id=f"p{number}", text=text) for number, text in enumerate(entry.pages, 1))
    return Book(Story(title=entry.title or entry.pages[0], pages=pages))


def has_pictures(story: Story) -> bool:
    return any(page.scene != Scene() for page in story.pages)


def boards_of(books: Sequence[Book]) -> list[Board]:
    """Each book is read once, on whichever core is free, and then comes from the cache."""
    parser.model_location()  # Fetched here, so that the processes do not each show it.
    stories = [book.story.model_dump_json() for book in books]
    results = cached_map(_panels, stories, name="panels", version=_version(), label="Staging the books")
    return [
        Board(name, "ours", panels, cast, partial(_parsed, story, book))
        for book, (name, panels, cast, story) in zip(books, map(_STORED.validate_json, results), strict=True)
    ]


def _parsed(story: str, book: Book) -> Book:
    return Book(Story.model_validate_json(story), book.assets)


def _panels(stored: str) -> str:
    story = Story.model_validate_json(stored)
    reading = read_pages([page.text for page in story.pages], story.cast)
    plan = plan_story(story, reading, 0)
    if not has_pictures(story):
        story = stage_story(story, reading)
    board = board_of(Book(story), plan)
    return _STORED.dump_json(
        (board.name, [*board.panels], dict(board.cast), story.model_dump_json())
    ).decode()


@cache
def _version() -> str:
    here = Path(__file__)
    files = [here, here.with_name("from_books.py"), here.with_name("panels.py")]
    files += [
        file for file in here.parents[1].rglob("*.*") if file.parent.name not in ("aesop", "evaluation")
    ]
    sources = (file.read_bytes() for file in sorted(files) if file.suffix != ".pyc")
    return hashlib.sha256(b"".join(sources)).hexdigest() + reader_version()
