"""Pictures, all by the renderer that prints, and what there is to choose from."""

from functools import partial

from fastapi import APIRouter, Query, Request, Response

from talewright.drawing.art import BUILTIN_PREFIX, search_art
from talewright.drawing.backgrounds.places import BACKDROPS, TIMES, WEATHERS
from talewright.drawing.colours import COLOURS
from talewright.drawing.doll.figure import EXPRESSIONS, POSES
from talewright.drawing.given_cast import read_drawing
from talewright.drawing.looks.look import allowed_values, parts_table
from talewright.drawing.render import render_figure, render_scene
from talewright.files import limits
from talewright.files.albums import read_print
from talewright.files.books import ASSET_PREFIX
from talewright.publishing.pdf import FOLDING_NOTE
from talewright.reading.inflection import PRONOUN_FORMS
from talewright.story import Background, Figure, Scene
from talewright.studio.views import View, scene_of, stamp_of
from talewright.studio.workroom import Room

router = APIRouter()

_MOST_FOUND = 48


def _svg(document: str, *, lasting: bool) -> Response:
    headers = {"Cache-Control": "private, max-age=3600"} if lasting else {}
    return Response(document, media_type="image/svg+xml", headers=headers)


@router.get("/choices")
async def all_choices() -> View:
    return {
        "poses": POSES,
        "expressions": EXPRESSIONS,
        "colours": list(COLOURS),
        "places": list(BACKDROPS),
        "times": list(TIMES),
        "weathers": list(WEATHERS),
        "pronouns": list(PRONOUN_FORMS),
        "looks": {key: list(words) for key, words in allowed_values().items()},
        "extras": list(parts_table("extras")),
        "largestUpload": limits.UNPACKED_BYTES,
        "mostPages": limits.PAGES,
        "folding": FOLDING_NOTE,
    }


@router.get("/picture")
async def picture(room: Room, book: str, stamp: str, page: str | None = None) -> Response:
    opened = room.shelf.open(book).book
    scene = scene_of(opened.story, page)
    document = render_scene(scene, opened.story.cast, opened.assets)
    return _svg(document, lasting=stamp == stamp_of(scene, opened.story))


@router.get("/portrait")
async def portrait(room: Room, book: str, character: str = Query(min_length=1)) -> Response:
    opened = room.shelf.open(book).book
    figure = Figure(id="portrait", cast=character, x=0, y=0, expression="happy")
    return _svg(render_figure(figure, opened.story.cast, opened.assets), lasting=False)


@router.get("/art")
async def art(words: str = Query("", max_length=limits.NAME_CHARACTERS)) -> list[View]:
    return [{"name": each.name, "label": each.words[0]} for each in search_art(words)[:_MOST_FOUND]]


@router.get("/art/{name}")
async def art_picture(name: str) -> Response:
    return _svg(render_figure(Figure(id="art", art=BUILTIN_PREFIX + name, x=0, y=0), ()), lasting=True)


@router.get("/place/{name}")
async def place(name: str) -> Response:
    return _svg(render_scene(Scene(background=Background(art=BUILTIN_PREFIX + name)), ()), lasting=True)


@router.post("/uploads/drawing")
async def drawing(room: Room, name: str, request: Request) -> str:
    """Cut a drawing out, and return the art that an edit may now name."""
    async with room.upload(request, name) as file:
        (asset, content), _ = await room.press.call(partial(read_drawing, file))
    room.uploads[asset] = content
    return ASSET_PREFIX + asset


@router.post("/uploads/photo")
async def photo(room: Room, name: str, request: Request) -> str:
    """Return the art by which a new book or an edit may now name the photo."""
    async with room.upload(request, name) as file:
        printed, _ = await room.press.call(partial(read_print, file))
    room.uploads[printed.name] = printed.content
    return ASSET_PREFIX + printed.name


@router.get("/photo")
async def uploaded_photo(room: Room, art: str = Query(pattern=r"\.jpg$")) -> Response:
    return Response(
        room.uploaded(art), media_type="image/jpeg", headers={"Cache-Control": "private, max-age=3600"}
    )
