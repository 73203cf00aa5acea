"""Starting a book, and watching or cancelling what is under way."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from fastapi import APIRouter, Request
from pydantic import BaseModel, JsonValue

from talewright.book import brief_for, illustrated, tell
from talewright.draw.given_cast import names_a_file
from talewright.errors import StoryError
from talewright.files.books import Book
from talewright.files.drafts import parse_draft, read_draft
from talewright.runtime.progress import Watcher
from talewright.studio.tasks import Task
from talewright.studio.worker import Worker, taking_notes
from talewright.studio.workroom import Room, Voice, Workroom
from talewright.write.brief import DEFAULT_AGE

router = APIRouter()


class Premise(BaseModel, extra="forbid"):
    premise: str
    pages: int | None = None
    age: int = DEFAULT_AGE
    cast: list[str] = []
    beats: list[str] = []
    quick: bool = False


class Pasted(BaseModel):
    text: str


@router.post("/tell")
async def from_premise(room: Room, form: Premise) -> Task:
    if any(map(names_a_file, form.cast)):
        raise StoryError(
            "Describe the characters in words here. A drawing can be added once the book is made."
        )
    with taking_notes():  # They are given with the book.
        brief_for(form.premise, form.pages, form.age, form.cast, form.beats, seed=0)
    return _start(room, room.writer, form.premise, partial(_told, form, room.voice))


def _told(form: Premise, voice: Voice) -> Book:
    return Book(tell(**form.model_dump(), **voice))


@router.post("/illustrate")
async def from_text(room: Room, form: Pasted) -> Task:
    draft, _ = await room.press.call(partial(parse_draft, form.text))
    return _start(room, room.press, draft.title or "Your story", partial(illustrated, draft, "My Story"))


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
