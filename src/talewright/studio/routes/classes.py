"""Class sets."""

from collections.abc import Mapping, Sequence
from functools import partial

from fastapi import APIRouter, Request
from pydantic import BaseModel

from talewright.editing.class_set import hero_of, recast_for
from talewright.errors import StoryError
from talewright.files.books import ASSET_PREFIX, Book
from talewright.files.class_lists import Child, parse_class_list, read_class_list, with_drawings
from talewright.story import Character
from talewright.studio.views import View, book_view_or_fault
from talewright.studio.worker import taking_notes
from talewright.studio.workroom import Room

router = APIRouter()


class ClassList(BaseModel):
    text: str
    character: str | None = None
    drawings: dict[str, str] = {}
    """The art that each uploaded file became, by the file's name."""


@router.get("/hero")
async def hero(room: Room, book: str) -> str:
    return hero_of(room.shelf.open(book).book.story).id


@router.post("/uploads/class-list")
async def as_text(room: Room, name: str, request: Request) -> View:
    async with room.upload(request, name) as file:
        children, notes = await room.press.call(partial(read_class_list, file))
    lines = ("\t".join(" ".join(cell.split()) for cell in child[1:]) for child in children)
    return {"text": "\n".join(lines), "notes": [note.replace(str(file), name) for note in notes]}


@router.post("/set")
async def make_set(room: Room, book: str, form: ClassList) -> View:
    source = room.shelf.open(book).book
    with taking_notes() as list_notes:
        children = with_drawings(parse_class_list(form.text), form.drawings)
    assets = {file: art.removeprefix(ASSET_PREFIX) for file, art in form.drawings.items()}
    if not room.uploads.keys() >= set(assets.values()):
        raise StoryError("The studio was started again since the drawings were added. Add them once more.")
    drawings = {file: (asset, room.uploads[asset]) for file, asset in assets.items()}
    who = hero_of(source.story, form.character)
    books, notes = await room.press.call(partial(_recast, source, who, children, drawings))
    key = room.shelf.add_set(f"{source.story.title} class", books, [child.name for child in children])
    return {"key": key, "notes": list_notes + notes}


def _recast(
    book: Book, who: Character, children: Sequence[Child], drawings: Mapping[str, tuple[str, bytes]]
) -> list[Book]:
    return list(recast_for(book, who, children, lambda child: drawings.get(child.drawing)))


@router.get("/set")
async def whole_set(room: Room, book: str) -> list[View]:
    return [book_view_or_fault(key, room.shelf) for key in room.shelf.books(book)]
