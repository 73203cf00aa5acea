"""`redo` and `personalise`: from a saved book to another version of it."""

import os
from collections.abc import Sequence
from pathlib import Path

from talewright.book.steps import claim, saved, staged
from talewright.drawing.given_cast import read_drawing
from talewright.drawing.illustrators import choose_illustrator
from talewright.editing.class_set import hero_of, recast_for
from talewright.errors import StoryError, warn
from talewright.files.books import (
    STORY_FILE,
    Book,
    books_in,
    folder_names,
    load_book,
)
from talewright.files.class_lists import Child, read_class_list
from talewright.files.reading import StrPath, check_typed
from talewright.runtime.progress import progress
from talewright.story import Story
from talewright.suggesting.revising import rewrite_book_page
from talewright.writing.brief import resolve_seed
from talewright.writing.rewriting import parse_note


def redo(
    book: StrPath,
    page: int,
    *,
    text: bool = False,
    picture: bool = False,
    note: str | None = None,
    seed: int | None = None,
    writer: StrPath | None = None,
    writer_model: str | None = None,
    adapter: StrPath | None = None,
    method: str = "default",
    model: StrPath | None = None,
) -> Story:
    """Make one page of a saved book again, in place. Pages count from 1.

    `text` or `picture` redoes only that; neither redoes both. `method` and `model` are the illustrator's.
    """
    check_typed(note=[note])
    old, seed, index = load_book(Path(book)), resolve_seed(seed), page - 1
    story = old.story
    if not 0 <= index < len(story.pages):
        raise StoryError(f"The book has no page {page}. Give --page from 1 to {len(story.pages)}.")
    folder = Path(book) if Path(book).is_dir() else Path(book).parent
    if Path(book) not in (folder, folder / STORY_FILE):
        raise StoryError(
            f"`redo` changes a book's own {STORY_FILE}, and {book} is not that. Give its folder."
        )
    if picture and not text and story.pages[index].scene.background.whole:
        raise StoryError(f"The picture on page {page} is a photo. Put another in its place in the studio.")
    _, draw = choose_illustrator(method, None if model is None else Path(model))
    claim(folder, force=True)
    words = story.pages[index].text
    if text or not picture:
        words = rewrite_book_page(story, index, note, seed, writer, writer_model, adapter)[0]

    def staged_with(page_text: str, without: Sequence[str] = ()) -> Story:
        return staged(
            Book(story.with_page(index, text=page_text), old.assets), seed, index, without, draw
        ).story

    new = staged_with(words)
    if text and not picture:
        new = new.with_page(index, scene=story.pages[index].scene, alt=story.pages[index].alt)
    elif picture and not text and note:
        # The picture follows the note as if the page said it; the words and events do not.
        wanted, unwanted = parse_note(note)
        noted = staged_with(f"{words}\n\n{wanted}", unwanted)
        new = noted.with_page(index, text=words, events=new.pages[index].events)
    return saved(Book(new, old.assets), folder)


def personalise(
    book: StrPath, children: StrPath, output: StrPath, *, character: str | None = None, force: bool = False
) -> list[Story]:
    """Recast a book for each child in a table, and save each one's in a folder of its own in `output`.

    The part is that of `character`, or else of whoever is on the most pages.
    """
    source, table = load_book(Path(book)), Path(children)
    hero, rows = hero_of(source.story, character), read_class_list(table)

    def drawing_of(child: Child) -> tuple[str, bytes] | None:
        return read_drawing(table.parent / os.path.expanduser(child.drawing)) if child.drawing else None  # noqa: PTH111

    folders = [Path(output) / name for name in folder_names([child.name for child in rows])]
    for folder in folders:
        claim(folder, force)
    books = list(recast_for(source, hero, rows, drawing_of))
    with progress("Saving", len(books)) as advance:
        for each, folder in zip(books, folders, strict=True):
            saved(each, folder)
            advance(1)
    if others := [each.name for each in books_in(Path(output)) if each not in folders]:
        warn(f"{output} also holds books for {', '.join(others)}. Delete any that should not be printed.")
    return [each.story for each in books]
