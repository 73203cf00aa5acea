"""A book's drawings, each with its description."""

from dataclasses import dataclass

from talewright.draw.geometry import place_box
from talewright.draw.render import render_scene, sprite_of
from talewright.files.books import ASSET_PREFIX, Book
from talewright.publish.passages import one_line
from talewright.story import SCENE_HEIGHT, SCENE_WIDTH, Figure, Scene, Story


@dataclass(frozen=True)
class Picture:
    svg: str
    alt: str


def draw_picture(book: Book, scene: Scene, alt: str = "", *, colouring: bool) -> Picture:
    svg = render_scene(scene, book.story.cast, book.assets, colouring=colouring)
    return Picture(svg, one_line(alt) or describe(scene, book.story))


def close_up(picture: Picture, scene: Scene, book: Book) -> Picture:
    """Cut a round detail from a scene's picture, around whoever is first in the cast."""
    order = {character.id: rank for rank, character in enumerate(book.story.cast)}
    subject = min(scene.figures, key=lambda figure: order.get(figure.cast or "", len(order)), default=None)
    x, y, radius = SCENE_WIDTH / 2, SCENE_HEIGHT / 2, SCENE_HEIGHT / 2
    if subject:
        box = place_box(sprite_of(subject, book.story.cast, book.assets).box, subject)
        radius = min(max(0.7 * box.width, 0.7 * box.height, 70), radius)
        x = min(max((box.left + box.right) / 2, radius), SCENE_WIDTH - radius)
        y = min(max((box.top + box.bottom) / 2, radius), SCENE_HEIGHT - radius)
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="400" height="400" '
        f'viewBox="{x - radius:.1f} {y - radius:.1f} {2 * radius:.1f} {2 * radius:.1f}">'
        f'<clipPath id="close-up"><circle cx="{x:.1f}" cy="{y:.1f}" r="{radius:.1f}"/></clipPath>'
        f'<g clip-path="url(#close-up)">{picture.svg[picture.svg.index("<svg") :]}</g></svg>'
    )
    return Picture(svg, f"A close-up of {_name(subject, book.story)}." if subject else picture.alt)


def describe(scene: Scene, story: Story) -> str:
    """Say where a scene is and who and what is in it, for a picture that came without words."""
    background = scene.background
    place = "A photo" if background.art.startswith(ASSET_PREFIX) else f"A {_words(background.art)} scene"
    if background.time != "day":
        place += f" at {background.time}" if background.time != "morning" else " in the morning"
    cast_first = sorted(scene.figures, key=lambda figure: figure.cast is None)
    names = list(dict.fromkeys(_name(figure, story) for figure in cast_first))
    if len(names) > 1:
        names[-2:] = [" and ".join(names[-2:])]
    return one_line(_mend_article(place) + (f" with {', '.join(names)}." if names else "."))


def _name(figure: Figure, story: Story) -> str:
    for character in story.cast:
        if character.id == figure.cast:
            if character.kind and character.kind.casefold() not in character.name.casefold():
                return one_line(f"{character.name} the {character.kind}")
            return one_line(character.name)
    art = figure.art or ""
    noun = figure.label or ("picture" if art.startswith(ASSET_PREFIX) else _words(art))
    return one_line(f"the {figure.colour or ''} {noun}".replace("  ", " "))


def _words(art: str) -> str:
    return art.partition(":")[2].replace("-", " ").replace("_", " ")


def _mend_article(phrase: str) -> str:
    return f"An{phrase[1:]}" if phrase[2] in "aeiou" else phrase
