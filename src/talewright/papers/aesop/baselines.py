"""The baselines that need no training or torch. Unimodal, One-to-one and Pixel are variants in model.py."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from talewright.drawing.illustrators import ILLUSTRATE
from talewright.drawing.staging.pipeline import stage_story
from talewright.papers.aesop.config import AesopConfig, load_model
from talewright.papers.aesop.metrics import scene_similarity
from talewright.papers.aesop.panels import (
    PLACE_PREFIX,
    PanelStory,
    Picture,
    SceneObject,
    Window,
    scene_to_picture,
)
from talewright.reading.reader import read_pages
from talewright.runtime.engines import Engine
from talewright.story import Scene
from talewright.writing.from_picture import sample_page_texts


class PictureModel(Protocol):
    """What can illustrate a book: Illustrator, whose methods these are, or Repeat."""

    config: AesopConfig | None

    def generate(
        self, windows: Sequence[Window], seed: int | None = None, *, sample_all: bool = False
    ) -> list[Picture]: ...

    def eval_losses(self, windows: Sequence[Window]) -> list[float]: ...


class Repeat:
    """The paper's Repeat: copies the previous picture, or else the next. A lone page keeps its own."""

    config: AesopConfig | None = None

    def generate(
        self, windows: Sequence[Window], seed: int | None = None, *, sample_all: bool = False
    ) -> list[Picture]:
        return list(map(_neighbouring_picture, windows))

    def eval_losses(self, windows: Sequence[Window]) -> list[float]:
        return [
            -scene_similarity(_neighbouring_picture(each), each.target.picture) if len(each.pages) > 1 else 0
            for each in windows
        ]


def load_picture_model(method: str, folder: Path | None) -> PictureModel:
    """Return the Illustrator in a folder, or Repeat if there is no folder."""
    model: PictureModel = load_model(ILLUSTRATE, method, folder) if folder else Repeat()
    return model


def draw_by_rules(windows: Sequence[Window]) -> list[Picture]:
    """The `rules` method: Talewright's default illustrator, given only the text."""

    def draw(source: PanelStory) -> list[Picture]:
        book = source.to_book()
        story = book.story.replace(pages=tuple(page.replace(scene=Scene()) for page in book.story.pages))
        story = stage_story(story, read_pages([page.text for page in story.pages], story.cast), book.assets)
        return [scene_to_picture(page.scene, {each.id: each for each in story.cast}) for page in story.pages]

    pictures = {story: draw(story) for story in {window.story for window in windows}}
    return [pictures[window.story][window.masked] for window in windows]


def draw_by_lookup(windows: Sequence[Window]) -> list[Picture]:
    """The `lookup` method: every object that the page's words are linked to, all at one position."""
    pictures = []
    for window in windows:
        ids = dict.fromkeys(id for word in window.target.words for id in word.referents)
        objects = (SceneObject(id, x=0.5, y=0.8, depth=2) for id in ids if not id.startswith(PLACE_PREFIX))
        pictures.append(Picture(_neighbouring_picture(window).background, tuple(objects)))
    return pictures


def copy_text(windows: Sequence[Window], pages_back: int) -> list[list[str]]:
    """The `repeat` method for text, or with `pages_back=0` the `original`."""
    return [[window.story.panels[window.masked - pages_back].text] for window in windows]


def prompt_for_text(windows: Sequence[Window], engine: Engine) -> list[list[str]]:
    """The `lm` method: the writer, prompted with a description of the picture."""
    samples = []
    for window in windows:
        story, seed = window.story.to_book().story, random.Random(window.name).getrandbits(31)
        scene = story.pages[window.picture_page(window.masked)].scene
        samples.append(sample_page_texts(engine, story, window.masked, scene, seed))
    return samples


def _neighbouring_picture(window: Window) -> Picture:
    position = min(abs(window.pages.index(window.masked) - 1), len(window.pages) - 1)
    return window.story.panels[window.pages[position]].picture
