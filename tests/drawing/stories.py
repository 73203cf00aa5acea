"""Stories staged from a few lines of text, and ways to find what is in their pictures."""

from functools import cache

from talewright.drawing.geometry import Box
from talewright.drawing.looks.parsing import parse_character
from talewright.drawing.render import box_of
from talewright.drawing.staging.pipeline import stage_story
from talewright.files.books import Book
from talewright.reading.reader import read_pages
from talewright.reading.records import Reading
from talewright.story import Figure, Page, Story


def draft(*pages: str, cast: tuple[str, ...] = (), **details: str) -> Story:
    return Story(
        title="A Story",
        cast=tuple(map(parse_character, cast)),
        pages=tuple(Page(id=f"p{number}", text=text) for number, text in enumerate(pages, 1)),
        **details,
    )


def reading_of(story: Story) -> Reading:
    return read_pages([page.text for page in story.pages], story.cast)


def restage(story: Story, **options) -> Story:
    return stage_story(story, reading_of(story), **options)


@cache
def stage_text(*pages: str, cast: tuple[str, ...] = (), **details: str) -> Story:
    return restage(draft(*pages, cast=cast, **details))


def figures_of(story: Story, name: str, page: int = 0) -> list[Figure]:
    """Return the figures of a character, by id, or of some built-in art."""
    return [each for each in story.pages[page].scene.figures if name in (each.cast, (each.art or "")[8:])]


def figure_of(story: Story, name: str, page: int = 0) -> Figure:
    (figure,) = figures_of(story, name, page)
    return figure


def box(story: Story, figure: Figure) -> Box:
    return box_of(figure, Book(story))


def places(story: Story) -> list[str]:
    return [page.scene.background.art.removeprefix("builtin:") for page in story.pages]
