"""Starting a book, and watching or cancelling what is under way."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from fastapi import APIRouter, Request
from pydantic import BaseModel, JsonValue

from talewright.book import brief_for, illustrated, tell
from talewright.book.photos import paged_for
from talewright.drawing.given_cast import has_drawing_file
from talewright.errors import StoryError
from talewright.files.albums import Print
from talewright.files.books import Book
from talewright.files.drafts import parse_draft, read_draft
from talewright.runtime.extras import require_models
from talewright.runtime.progress import Watcher
from talewright.studio.tasks import Task
from talewright.studio.worker import Worker, taking_notes
from talewright.studio.workroom import Room, Voice, Workroom
from talewright.writing.brief import DEFAULT_AGE
from talewright.writing.page_by_page import DEFAULT_PREMISE

router = APIRouter()


class Premise(BaseModel, extra="forbid"):
    premise: str
    pages: int | None = None
    age: int = DEFAULT_AGE
    cast: list[str] = []
    beats: list[str] = []
    quick: bool = False
    pictures: list[str] = []
    """Photos that were uploaded, by their names as art."""


class Pasted(BaseModel):
    text: str
    pictures: list[str] = []


@router.post("/tell")
async def from_premise(room: Room, form: Premise) -> Task:
    if any(map(has_drawing_file, form.cast)):
        raise StoryError(
            "Describe the characters in words here. A drawing can be added once the book is made."
        )
    prints = _prints(room, form.pictures)
    premise = form.premise or (DEFAULT_PREMISE if prints else "")
    with taking_notes():  # They are given with the book.
        brief_for(premise, len(prints) or form.pages, form.age, form.cast, form.beats, seed=0)
    if prints and not form.beats:
        require_models("Looking at photos")
    return _start(room, room.writer, premise, partial(_told, form, prints, room.voice))


def _told(form: Premise, prints: list[Print], voice: Voice) -> Book:
    story = tell(**form.model_dump(exclude={"pictures"}), pictures=prints, **voice)
    return Book(story, {each.name: each.content for each in prints})


def _prints(room: Workroom, arts: list[str]) -> list[Print]:
    return [Print(room.uploaded(art)) for art in arts]


@router.post("/illustrate")
async def from_text(room: Room, form: Pasted) -> Task:
    draft, _ = await room.press.call(partial(parse_draft, form.text))
    if prints := _prints(room, form.pictures):
        with taking_notes():
            paged_for(draft, len(prints))
    make = partial(illustrated, draft, "My Story", prints)
    return _start(room, room.press, draft.title or "Your story", make)


@router.post("/uploads/draft")
async def from_file(room: Room, name: str, request: Request) -> Task:
    async with room.upload(request, name) as file:
        draft, _ = await room.press.call(partial(read_draft, file))
    # A whole book comes in as it stands.
    make = partial(Book, draft.book.story) if draft.book else partial(illustrated, draft, Path(name).stem)
    return _start(room, room.press, draft.title or name, make)


def _start(room: Workroom, worker: Worker, title: str, make: Callable[[], Book]) -> Task:
    async def work(watcher: Watcher) -> tuple[JsonValue, list[str]]:
        book, notes = await worker.call(make, watcher)
        return room.shelf.add(book), notes

    return room.tasks.start("book", title, work)


@router.get("/tasks")
async def tasks(room: Room) -> list[Task]:
    return room.tasks.all()


@router.delete("/tasks/{id}")
async def drop(room: Room, id: str) -> None:
    room.tasks.drop(id)
