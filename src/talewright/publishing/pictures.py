"""A book's drawings, each with its description."""

from dataclasses import dataclass

from talewright.drawing.art import BUILTIN_PREFIX
from talewright.drawing.geometry import Box
from talewright.drawing.render import box_of, render_scene
from talewright.files.books import ASSET_PREFIX, Book
from talewright.publishing.passages import one_line
from talewright.story import SCENE_HEIGHT, SCENE_WIDTH, Figure, Scene, Story
from talewright.story.phrases import joined, with_article

_BREATHING_ROOM = 24
_CLOSEST = 75
_BORDER = 3  # Line art has one, which a close-up must not show.


@dataclass(frozen=True)
class Picture:
    svg: str
    alt: str
    keep: tuple[float, float] = (0, SCENE_WIDTH)
    """The left and right of what must show, where an upright page trims the sides to enlarge the rest."""


def draw_picture(book: Book, scene: Scene, alt: str = "", *, colouring: bool) -> Picture:
    svg = render_scene(scene, book.story.cast, book.assets, colouring=colouring)
    return Picture(svg, one_line(alt) or describe(scene, book.story), _span_to_keep(scene, book))


def close_up(picture: Picture, scene: Scene, book: Book) -> Picture:
    """Cut a round detail from a scene's picture, around whoever is first in the cast."""
    order = {character.id: rank for rank, character in enumerate(book.story.cast)}
    subject = min(scene.figures, key=lambda figure: order.get(figure.cast or "", len(order)), default=None)
    box = box_of(subject, book) if subject else Box(0, 0, SCENE_WIDTH, SCENE_HEIGHT)
    reach = min(max(0.7 * box.width, 0.7 * box.height, _CLOSEST), SCENE_HEIGHT / 2)
    x = min(max((box.left + box.right) / 2, reach), SCENE_WIDTH - reach)
    y = min(max((box.top + box.bottom) / 2, reach), SCENE_HEIGHT - reach)
    radius = reach - _BORDER
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="400" height="400" '
        f'viewBox="{x - radius:.1f} {y - radius:.1f} {2 * radius:.1f} {2 * radius:.1f}">'
        f'<clipPath id="close-up"><circle cx="{x:.1f}" cy="{y:.1f}" r="{radius:.1f}"/></clipPath>'
        f'<g clip-path="url(#close-up)">{picture.svg}</g></svg>'
    )
    return Picture(svg, f"A close-up of {_name(subject, book.story)}." if subject else picture.alt)


def describe(scene: Scene, story: Story) -> str:
    """Say where a scene is and who and what is in it, for a picture that came without words."""
    background = scene.background
    if background.caption and not scene.figures:
        return one_line(background.caption)
    place = "photo" if background.art.startswith(ASSET_PREFIX) else f"{_words(background.art)} scene"
    if background.time != "day":
        place += " at night" if background.time == "night" else f" in the {background.time}"
    cast_first = sorted(scene.figures, key=lambda figure: figure.cast is None)
    names = list(dict.fromkeys(_name(figure, story) for figure in cast_first))
    return one_line(with_article(place).capitalize() + (f" with {joined(names)}." if names else "."))


def _span_to_keep(scene: Scene, book: Book) -> tuple[float, float]:
    if not scene.figures or scene.background.art.startswith(ASSET_PREFIX):
        return 0, SCENE_WIDTH
    boxes = [box_of(figure, book) for figure in scene.figures]
    left, right = min(box.left for box in boxes), max(box.right for box in boxes)
    return max(left - _BREATHING_ROOM, 0), min(right + _BREATHING_ROOM, SCENE_WIDTH)


def _name(figure: Figure, story: Story) -> str:
    for character in story.cast:
        if character.id == figure.cast:
            if character.kind and character.kind.casefold() not in character.name.casefold():
                return one_line(f"{with_article(character.kind)} called {character.name}")
            return one_line(character.name)
    art = figure.art or ""
    noun = figure.label or (_words(art) if art.startswith(BUILTIN_PREFIX) else "figure")
    return one_line(f"the {figure.colour or ''} {noun}".replace("  ", " "))


def _words(art: str) -> str:
    return art.partition(":")[2].replace("-", " ").replace("_", " ")
