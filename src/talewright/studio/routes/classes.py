"""Class sets."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial

from fastapi import APIRouter, Request
from pydantic import BaseModel

from talewright.editing.class_set import find_hero, recast_for
from talewright.errors import StoryError
from talewright.files.books import ASSET_PREFIX, Book
from talewright.files.class_lists import Child, match_drawings, parse_class_list, read_class_list
from talewright.story import Character
from talewright.studio.state import Studio
from talewright.studio.views import View, book_view_or_error
from talewright.studio.worker import collect_notes

router = APIRouter()


class ClassListForm(BaseModel):
    text: str
    character: str | None = None
    keep_photos: bool = False
    drawings: dict[str, str] = {}
    """The art that each uploaded file became, by the file's name."""


@router.get("/hero")
async def hero(studio: Studio, book: str) -> str:
    return find_hero(studio.shelf.open(book).book.story).id


@router.post("/uploads/class-list")
async def as_text(studio: Studio, name: str, request: Request) -> View:
    async with studio.upload(request, name) as file:
        children, notes = await studio.publisher.call(partial(read_class_list, file))
    lines = ("\t".join(" ".join(cell.split()) for cell in child[1:]) for child in children)
    return {"text": "\n".join(lines), "notes": [note.replace(str(file), name) for note in notes]}


@router.post("/set")
async def make_set(studio: Studio, book: str, form: ClassListForm) -> View:
    source = studio.shelf.open(book).book
    with collect_notes() as list_notes:
        children = match_drawings(parse_class_list(form.text), form.drawings)
    assets = {file: art.removeprefix(ASSET_PREFIX) for file, art in form.drawings.items()}
    if not studio.uploads.keys() >= set(assets.values()):
        raise StoryError("The studio was started again since the drawings were added. Add them once more.")
    drawings = {file: (asset, studio.uploads[asset]) for file, asset in assets.items()}
    who = find_hero(source.story, form.character)
    books, notes = await studio.publisher.call(
        partial(_recast, source, who, children, drawings, form.keep_photos)
    )
    key = studio.shelf.add_set(f"{source.story.title} class", books, [child.name for child in children], book)
    return {"key": key, "notes": list_notes + notes}


def _recast(
    book: Book,
    who: Character,
    children: Sequence[Child],
    drawings: Mapping[str, tuple[str, bytes]],
    keep_photos: bool,
) -> list[Book]:
    return list(
        recast_for(book, who, children, lambda child: drawings.get(child.drawing), keep_photos=keep_photos)
    )


@router.get("/set")
async def whole_set(studio: Studio, book: str) -> list[View]:
    keys = studio.shelf.books(book)
    for key in keys:
        with suppress(StoryError), collect_notes():  # Its card says what is wrong with it.
            studio.shelf.open(key).repair()
    return [book_view_or_error(key, studio.shelf) for key in keys]
