"""The pipeline: from a premise or a draft to a book in a folder."""

import os
import warnings
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from pydantic import JsonValue

from talewright.draw.given_cast import read_cast, read_drawing
from talewright.draw.illustrators import RULES, Illustrate, choose_illustrator
from talewright.draw.staging import stage_story
from talewright.edit.class_set import hero_of, recast_for
from talewright.errors import StoryError, StoryWarning, warn
from talewright.files.atomic import write_bytes
from talewright.files.books import (
    STORY_FILE,
    Book,
    books_in,
    claim_folder,
    folder_names,
    load_book,
    save_book,
)
from talewright.files.class_lists import Child, read_class_list
from talewright.files.drafts import Draft, read_draft
from talewright.files.language import UNSURE, guess_language, warn_if_not_english
from talewright.publish import KINDS, editions, publish
from talewright.read import read_pages
from talewright.read.difficulty import check_age
from talewright.runtime.engines import Engine, open_engine
from talewright.runtime.parser import load_parser
from talewright.runtime.progress import progress
from talewright.story import Character, Page, Story
from talewright.write import choose_method, write_story
from talewright.write.brief import DEFAULT_AGE, DEFAULT_PAGES, Brief, check_length, seed_or_chance
from talewright.write.plot.choice import started
from talewright.write.plot.telling import pair_to_tell, plot_story
from talewright.write.revising import other_words
from talewright.write.rewriting import read_note

Place = str | os.PathLike[str]

_BOOK_FILES = [STORY_FILE, *(f"book.{kind}" for kind in KINDS)]


def tell(
    premise: str,
    output: Place | None = None,
    *,
    pages: int | None = None,
    age: int = DEFAULT_AGE,
    cast: Sequence[str] = (),
    beats: Sequence[str] = (),
    title: str | None = None,
    author: str | None = None,
    dedication: str | None = None,
    seed: int | None = None,
    method: str = "default",
    planner: Place | None = None,
    realiser: Place | None = None,
    quick: bool = False,
    writer: Place | None = None,
    writer_model: str | None = None,
    adapter: Place | None = None,
    force: bool = False,
) -> Story:
    """Write and illustrate a story. With `output`, save it there as story.json, HTML, PDF and EPUB.

    The arguments are those of `talewright tell`. Without a seed one is drawn, and kept in `made_with`.
    """
    _check_typed(title=[title], author=[author], dedication=[dedication])
    seed = seed_or_chance(seed)
    brief, drawings = brief_for(premise, pages, age, cast, beats, seed)
    made_with: dict[str, JsonValue] = {}

    def open_writer() -> Engine:
        engine = open_engine(writer, writer_model, load_parser, adapter)
        made_with["writer"] = engine.name
        return engine

    pair = None
    if planner is None and realiser is None:
        method = choose_method(method, brief)
    else:
        pair = pair_to_tell(
            planner, realiser, brief, method, has_writer=bool(writer or writer_model or adapter)
        )
    _claim(output, force)
    warn_if_not_english(premise)
    if pair:
        with started(pair, open_writer) as models:
            written = plot_story(*models, brief, title)
        made_with |= {part: choice.method for part, choice in pair._asdict().items() if choice}
    else:
        with closing(open_writer()) as engine:
            written = write_story(engine, brief, method, quick=quick, title=title)
        made_with |= {"method": method, "quick": quick}
    tuned = {} if adapter is None else {"adapter": Path(adapter).resolve().name}
    story = Story(
        title=written.title,
        premise=premise,
        age=age,
        author=author,
        dedication=dedication,
        cast=brief.cast,
        pages=_pages(written.pages, written.beats),
        made_with={**made_with, **tuned, "seed": seed},
    )
    return _saved(_staged(Book(story, drawings), seed), output)


def brief_for(
    premise: str, pages: int | None, age: int, cast: Sequence[str], beats: Sequence[str], seed: int
) -> tuple[Brief, dict[str, bytes]]:
    """Return what `tell` is asked for and the cast's drawings, or refuse it, with no model loaded."""
    _check_typed(premise=[premise], beat=_several(beats), character=_several(cast))
    characters, drawings = read_cast(_several(cast))
    pages = (len(_several(beats)) or DEFAULT_PAGES) if pages is None else pages
    brief = Brief(premise, pages, age, characters, _several(beats), seed)
    brief.check()
    return brief, drawings


def illustrate(
    draft: Place,
    output: Place | None = None,
    *,
    age: int | None = None,
    cast: Sequence[str] = (),
    title: str | None = None,
    author: str | None = None,
    dedication: str | None = None,
    seed: int = 0,
    method: str = "default",
    model: Place | None = None,
    force: bool = False,
) -> Story:
    """Give a draft pictures, leaving its words as they are. With `output`, save the book there."""
    _check_typed(title=[title], author=[author], dedication=[dedication], character=_several(cast))
    method, draw = choose_illustrator(method, None if model is None else Path(model))
    if age is not None:
        check_age(age)
    source = read_draft(draft)
    text = "\n\n".join(source.pages)
    book = source.book or _unillustrated(source, Path(draft).stem)
    characters, drawings = read_cast(_several(cast), book.story.cast)
    given = {"title": title, "author": author, "dedication": dedication, "age": age}
    story = book.story.replace(
        cast=characters,
        made_with={"seed": seed} | book.story.made_with | {"illustrator": method},
        **{key: value for key, value in given.items() if value is not None},
    )
    _claim(output, force)
    warn_if_not_english(text)
    _warn_of_strangers([each for each in characters if each not in book.story.cast], text)
    return _saved(_staged(Book(story, {**book.assets, **drawings}), seed, draw=draw), output)


def illustrated(draft: Draft, title: str) -> Book:
    """Return a book of a draft that is read already. `title` is used if it has none."""
    warn_if_not_english("\n\n".join(draft.pages))
    story = _unillustrated(draft, title).story
    return _staged(Book(story.replace(made_with={"seed": 0, "illustrator": RULES})), 0)


def _unillustrated(draft: Draft, title: str) -> Book:
    language = guess_language("\n\n".join(draft.pages))
    story = Story(
        title=draft.title or title,
        author=draft.author,
        credits=draft.credits,
        language="en" if language == UNSURE else language,
        pages=_pages(draft.pages),
    )
    return Book(story)


def redo(
    book: Place,
    page: int,
    *,
    text: bool = False,
    picture: bool = False,
    note: str | None = None,
    seed: int | None = None,
    writer: Place | None = None,
    writer_model: str | None = None,
    adapter: Place | None = None,
    method: str = "default",
    model: Place | None = None,
) -> Story:
    """Make one page of a saved book again, in place. Pages count from 1.

    `text` or `picture` redoes only that; neither redoes both. `method` and `model` are the illustrator's.
    """
    _check_typed(note=[note])
    old, seed, index = load_book(Path(book)), seed_or_chance(seed), page - 1
    story = old.story
    if not 0 <= index < len(story.pages):
        raise StoryError(f"The book has no page {page}. Give --page from 1 to {len(story.pages)}.")
    folder = Path(book) if Path(book).is_dir() else Path(book).parent
    if Path(book) not in (folder, folder / STORY_FILE):
        raise StoryError(
            f"`redo` changes a book's own {STORY_FILE}, and {book} is not that. Give its folder."
        )
    _, draw = choose_illustrator(method, None if model is None else Path(model))
    _claim(folder, force=True)
    words = story.pages[index].text
    if text or not picture:
        words = other_words(story, index, note, seed, writer, writer_model, adapter)[0]

    def staged_with(page_text: str, without: Sequence[str] = ()) -> Story:
        return _staged(
            Book(story.with_page(index, text=page_text), old.assets), seed, index, without, draw
        ).story

    new = staged_with(words)
    if text and not picture:
        new = new.with_page(index, scene=story.pages[index].scene, alt=story.pages[index].alt)
    elif picture and not text and note:
        # The picture follows the note as if the page said it; the words and events do not.
        wanted, unwanted = read_note(note)
        noted = staged_with(f"{words}\n\n{wanted}", unwanted)
        new = noted.with_page(index, text=words, events=new.pages[index].events)
    return _saved(Book(new, old.assets), folder)


def personalise(
    book: Place, children: Place, output: Place, *, character: str | None = None, force: bool = False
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
        _claim(folder, force)
    books = list(recast_for(source, hero, rows, drawing_of))
    with progress("Saving", len(books)) as advance:
        for each, folder in zip(books, folders, strict=True):
            _saved(each, folder)
            advance(1)
    if others := [each.name for each in books_in(Path(output)) if each not in folders]:
        warn(f"{output} also holds books for {', '.join(others)}. Delete any that should not be printed.")
    return [each.story for each in books]


def export(
    books: Place | Story | Sequence[Place | Story],
    output: Place,
    *,
    paper: str = "a4",
    booklet: bool = False,
    colouring: bool = False,
    force: bool = False,
) -> None:
    """Publish one or more books as one file, of the kind that its name ends in: .html, .pdf or .epub."""
    file = Path(output)
    kind = file.suffix.lower().removeprefix(".")
    if kind not in KINDS:
        raise StoryError(
            f"Cannot tell what kind of file {file} should be. End its name in .html, .pdf or .epub."
        )
    sources = [books] if isinstance(books, str | os.PathLike | Story) else books
    loaded = [book for source in sources for book in _books(source)]
    if os.path.lexists(file) and not force:
        raise StoryError(f"{file} exists already. Choose another name, or add --force to replace it.")
    write_bytes(file, publish(loaded, kind, paper=paper, booklet=booklet, colouring=colouring))


def load(book: Place) -> Story:
    """Open the story in a book's folder."""
    return load_book(Path(book)).story


def _books(source: Place | Story) -> list[Book]:
    """A folder of books, such as a class set, stands for them all."""
    if isinstance(source, Story):
        return [Book(source)]
    inside = [] if os.path.lexists(Path(source) / STORY_FILE) else books_in(Path(source))
    return [load_book(folder) for folder in inside or [Path(source)]]


def _pages(texts: Sequence[str], beats: Sequence[str] = ()) -> tuple[Page, ...]:
    plans: Sequence[str | None] = beats or [None] * len(texts)
    return tuple(
        Page(id=f"p{at}", plan=plan, text=text)
        for at, (text, plan) in enumerate(zip(texts, plans, strict=True), 1)
    )


def _staged(
    book: Book,
    seed: int,
    only_page: int | None = None,
    without: Sequence[str] = (),
    draw: Illustrate = stage_story,
) -> Book:
    story = book.story
    reading = read_pages([page.text for page in story.pages], story.cast)
    return Book(
        draw(story, reading, book.assets, seed=seed, only_page=only_page, without=without), book.assets
    )


def _warn_of_strangers(cast: Sequence[Character], text: str) -> None:
    for character in cast:
        if character.name.casefold() not in text.casefold():
            message = f'The draft never says "{character.name}". If that is a slip, mend it in --cast.'
            warnings.warn(message, StoryWarning, stacklevel=3)


def _several(texts: Sequence[str]) -> tuple[str, ...]:
    return (texts,) if isinstance(texts, str) else tuple(texts)


def _check_typed(**texts: Sequence[str | None]) -> None:
    for what, values in texts.items():
        for value in filter(None, values):
            check_length(what, value)
            if any("\ud800" <= letter <= "\udfff" for letter in value):
                raise StoryError(
                    f"The {what} is not UTF-8 text. Set your terminal to UTF-8, and type it again."
                )


def _claim(output: Place | None, force: bool) -> None:
    if output is not None:
        claim_folder(Path(output), _BOOK_FILES, force=force)


def _saved(book: Book, output: Place | None) -> Story:
    if output is not None:
        save_book(book, Path(output), editions(book))
    return book.story
