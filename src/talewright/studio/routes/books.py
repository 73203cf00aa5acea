"""The shelf, and correcting, checking, questioning and printing a book."""

from functools import partial
from typing import Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel

from talewright.checking.check import check_story
from talewright.drawing.illustrators import RULES
from talewright.editing import Edit
from talewright.editing.base import Change, Line, index_of
from talewright.editing.pages import Redraw
from talewright.files.books import Book
from talewright.publishing import publish
from talewright.questions.asking import ask_book
from talewright.questions.readers import reader_factory
from talewright.story import Story
from talewright.studio.shelf import Shelf
from talewright.studio.tasks import Task
from talewright.studio.views import View, book_view, book_view_or_fault, scene_of, stage_view
from talewright.studio.worker import taking_notes
from talewright.studio.workroom import Room
from talewright.suggesting.revising import rewrite_book_page, suggest_after_page, write_page_from_picture

router = APIRouter()

_MEDIA_TYPES = {"pdf": "application/pdf", "epub": "application/epub+zip"}


class Versioned(BaseModel):
    version: str


class Editing(Versioned):
    edit: Edit
    gesture: str | None = None


class OfPage(BaseModel):
    page: str


class Rewriting(OfPage):
    note: Line = ""


class Suggesting(OfPage):
    character: Line | None = None
    by_writer: bool = False


class Asking(OfPage):
    question: str
    only_here: bool = False
    by_writer: bool = False


class _WorkedOut(Change):
    story: Story

    def apply(self, book: Book) -> Story:
        return self.story


@router.get("/shelf")
async def shelf(room: Room) -> View:
    sets = ((key, room.shelf.books(key)) for key in room.shelf.sets())
    return {
        "folder": str(room.shelf.root),
        "books": [_spine(room.shelf, key) for key in room.shelf.books()],
        "sets": [
            _spine(room.shelf, books[0]) | {"key": key, "count": len(books)} for key, books in sets if books
        ],
    }


def _spine(shelf: Shelf, key: str) -> View:
    view = book_view_or_fault(key, shelf)
    return {name: view.get(name) for name in ("key", "title", "cover", "fault")} | {
        "count": len(view["pages"])
    }


@router.get("/book")
async def whole_book(room: Room, book: str) -> View:
    return book_view(book, room.shelf.open(book))


@router.delete("/book")
async def put_away(room: Room, book: str) -> None:
    room.shelf.put_away(book)


@router.get("/stage")
async def stage(room: Room, book: str, page: str | None = None) -> View:
    opened = room.shelf.open(book).book
    return stage_view(scene_of(opened.story, page), opened)


@router.post("/edit")
async def edit(room: Room, book: str, form: Editing) -> View:
    change: Change = form.edit
    if isinstance(change, Redraw) and change.method != RULES:
        # A network takes seconds to load. If the book changes meanwhile, the version tells.
        story, _ = await room.illustrator.call(partial(change.apply, room.shelf.open(book).book))
        change = _WorkedOut(story=story)
    opened = room.shelf.open(book)
    with taking_notes() as notes:
        opened.edit(form.version, change, form.gesture, room.uploads)
    return book_view(book, opened) | {"notes": notes}


@router.post("/step/{direction}")
async def step(room: Room, book: str, direction: Literal["undo", "redo"], form: Versioned) -> View:
    opened = room.shelf.open(book)
    opened.step(form.version, back=direction == "undo")
    return book_view(book, opened)


@router.post("/rewrite")
async def rewrite(room: Room, book: str, form: Rewriting) -> Task:
    story = room.shelf.open(book).book.story
    call = partial(
        rewrite_book_page, story, index_of(form.page, story.pages, "page"), form.note, None, **room.voice
    )
    return room.tasks.start("page", story.title, partial(room.writer.call, call))


@router.post("/from-picture")
async def from_picture(room: Room, book: str, form: OfPage) -> Task:
    story = room.shelf.open(book).book.story
    call = partial(write_page_from_picture, story, index_of(form.page, story.pages, "page"), **room.voice)
    return room.tasks.start("page", story.title, partial(room.writer.call, call))


@router.post("/suggest")
async def suggest(room: Room, book: str, form: Suggesting) -> Task:
    story = room.shelf.open(book).book.story
    index = index_of(form.page, story.pages, "page")
    call = partial(suggest_after_page, story, index, form.character, by_writer=form.by_writer, **room.voice)
    worker = room.writer if form.by_writer else room.reader
    return room.tasks.start("page", story.title, partial(worker.call, call))


@router.post("/ask")
async def ask(room: Room, book: str, form: Asking) -> Task:
    opened = room.shelf.open(book).book
    page = index_of(form.page, opened.story.pages, "page") + 1 if form.only_here else None
    by_writer = reader_factory("lm", room.voice["writer"], room.voice["writer_model"])
    call = partial(
        ask_book, opened, form.question, page, by_writer if form.by_writer else reader_factory("default")
    )
    worker = room.writer if form.by_writer else room.reader
    return room.tasks.start("page", opened.story.title, partial(worker.call, call))


@router.get("/findings")
async def findings(room: Room, book: str) -> list[View]:
    story = room.shelf.open(book).book.story
    report, _ = await room.reader.call(partial(check_story, story))
    return [each.model_dump() | {"page": story.pages[each.page - 1].id} for each in report.findings]


@router.get("/edition")
async def edition(
    room: Room,
    book: str,
    kind: Literal["pdf", "epub"],
    paper: str = "a4",
    booklet: bool = False,
    colouring: bool = False,
    questions: bool = False,
) -> Response:
    """`book` may be a set."""
    books = [
        room.shelf.open(key).book for key in (room.shelf.books(book) if book in room.shelf.sets() else [book])
    ]
    content, _ = await room.press.call(
        partial(publish, books, kind, paper=paper, booklet=booklet, colouring=colouring, questions=questions)
    )
    return Response(content, media_type=_MEDIA_TYPES[kind])
