"""A book's pictures by a learned illustrator, each drawn with the ones around it in view."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from talewright.drawing.art import BUILTIN_PREFIX
from talewright.drawing.backgrounds.places import BACKDROPS
from talewright.drawing.staging.layout import Framing
from talewright.drawing.staging.pipeline import exclude_words, stage_story
from talewright.drawing.staging.planning import plan_story
from talewright.drawing.staging.scenes import build_scene, is_same_picture
from talewright.errors import StoryError
from talewright.files.books import Book
from talewright.papers.aesop.directing import roles_for, setting_for
from talewright.papers.aesop.drawers import Drawer, load_drawer
from talewright.papers.aesop.from_books import board_of, picture_of
from talewright.papers.aesop.panels import PANELS, Board, Window, window_at
from talewright.reading.records import Reading
from talewright.research.job import EvalRequest
from talewright.research.metrics.scores import Scores
from talewright.story import Story

_TRIES = 4


def load_illustrator(method: str, folder: Path | None) -> Callable[..., Story]:
    drawer = load_drawer(method, folder)
    if drawer.config and drawer.config.art != "ours":
        raise StoryError(
            f"{folder} learnt from AESOP's clip art, which books do not have. Train one on drafts or books."
        )
    return partial(draw_story, drawer)


def score_pictures(request: EvalRequest) -> Scores:
    from talewright.papers.aesop import evaluation

    return evaluation.score_pictures(request)


def draw_story(
    drawer: Drawer,
    story: Story,
    reading: Reading,
    assets: Mapping[str, bytes],
    *,
    seed: int = 0,
    only_page: int | None = None,
    without: Sequence[str] = (),
) -> Story:
    """As `stage_story`, whose cast, cover and events it keeps."""
    plan = plan_story(story, reading, seed)
    cast, board = plan.cast_map.cast, board_of(Book(story.replace(cast=plan.cast_map.cast)), plan)
    drawn = stage_story(story, reading, assets, seed=seed, only_page=only_page).replace(cast=cast)
    for index in range(len(story.pages)) if only_page is None else [only_page]:
        old, luck = story.pages[index].scene, random.Random(f"{seed}/{index}")
        is_redone = only_page is not None
        window = _in_view(window_at(board, index, PANELS - 1 - is_redone), Book(drawn, assets))
        others = [page.scene for page in drawn.pages[max(index - 1, 0) : index]] + [old] * is_redone
        for attempt in range(_TRIES):
            [picture] = drawer.draw([window], luck.getrandbits(62), daring=is_redone)
            setting = setting_for(picture, drawn, plan, index)
            roles = roles_for(picture, plan, index, BACKDROPS[setting.place], mirrored=bool(attempt % 2))
            is_new_place = not index or others[0].background.art != BUILTIN_PREFIX + setting.place
            framing = Framing("wide" if is_new_place else "close", mirrored=bool(attempt % 2))
            scene, alt = build_scene(old, exclude_words(roles, without), setting, framing, cast, assets, luck)
            if not any(is_same_picture(scene, other) for other in others):
                break
        drawn = drawn.with_page(index, scene=scene, alt=alt)
    if only_page is None:
        return drawn
    return drawn.replace(cast=plan.extend_cast(story.cast, drawn.pages[only_page]))


def _in_view(window: Window, book: Book) -> Window:
    """Return the window as a story of its own, with the pictures that the book has by now."""
    story = book.story.replace(pages=tuple(book.story.pages[page] for page in window.pages))
    cast = {character.id: character for character in story.cast}
    panels = [
        window.board.panels[number]._replace(picture=picture_of(page.scene, cast))
        for number, page in zip(window.pages, story.pages, strict=True)
    ]
    board: Board = replace(window.board, panels=panels, book=lambda: Book(story, book.assets))
    return Window(board, tuple(range(len(panels))), window.pages.index(window.gap))
