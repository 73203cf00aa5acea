"""The steps that the commands share."""

from collections.abc import Sequence
from pathlib import Path

from talewright.drawing.illustrators import Illustrator
from talewright.drawing.staging.pipeline import stage_story
from talewright.files.books import (
    STORY_FILE,
    Book,
    claim_folder,
    save_book,
)
from talewright.files.reading import StrPath
from talewright.publishing import FORMATS, build_editions
from talewright.reading.reader import read_pages
from talewright.story import Page, Story

_BOOK_FILES = [STORY_FILE, *(f"book.{kind}" for kind in FORMATS)]


def pages_of(texts: Sequence[str], beats: Sequence[str] = ()) -> tuple[Page, ...]:
    plans: Sequence[str | None] = beats or [None] * len(texts)
    return tuple(
        Page(id=f"p{at}", plan=plan, text=text)
        for at, (text, plan) in enumerate(zip(texts, plans, strict=True), 1)
    )


def staged(
    book: Book,
    seed: int,
    only_page: int | None = None,
    without: Sequence[str] = (),
    draw: Illustrator = stage_story,
) -> Book:
    story = book.story
    reading = read_pages([page.text for page in story.pages], story.cast)
    return Book(
        draw(story, reading, book.assets, seed=seed, only_page=only_page, without=without), book.assets
    )


def several(texts: Sequence[str]) -> tuple[str, ...]:
    return (texts,) if isinstance(texts, str) else tuple(texts)


def claim(output: StrPath | None, force: bool) -> None:
    if output is not None:
        claim_folder(Path(output), _BOOK_FILES, force=force)


def saved(book: Book, output: StrPath | None) -> Story:
    if output is not None:
        save_book(book, Path(output), build_editions(book))
    return book.story
