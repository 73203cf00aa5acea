"""Scoring a way to restore a masked picture."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from talewright.drawing.illustrators import RULES
from talewright.drawing.staging.pipeline import stage_story
from talewright.papers.aesop import LOOKUP
from talewright.papers.aesop.data import stories_to_score
from talewright.papers.aesop.drawers import Repeat, load_drawer
from talewright.papers.aesop.from_books import PLACE_PREFIX, picture_of
from talewright.papers.aesop.panels import Board, Item, Picture, Window
from talewright.papers.aesop.similarity import measures, object_iou
from talewright.papers.aesop.trials import last_panels, pooled, told_from_swapped
from talewright.reading.reader import read_pages
from talewright.research.job import EvalRequest
from talewright.research.metrics.scores import Ratio, Scores
from talewright.story import Scene


class Rules:
    """Stages the text afresh. It looks at no picture, so it has no view on their order."""

    def draw(self, windows: Sequence[Window]) -> list[Picture]:
        staged = {board: self._staged(board) for board in {window.board for window in windows}}
        return [staged[window.board][window.gap] for window in windows]

    def misfits(self, windows: Sequence[Window]) -> list[float]:
        return [0] * len(windows)

    def _staged(self, board: Board) -> list[Picture]:
        book = board.book()
        story = book.story.replace(pages=tuple(page.replace(scene=Scene()) for page in book.story.pages))
        story = stage_story(story, read_pages([page.text for page in story.pages], story.cast), book.assets)
        return [picture_of(page.scene, {each.id: each for each in story.cast}) for page in story.pages]


class Lookup:
    """Draws, in a heap, all that the page's words could mean: what a network is told, with nothing learnt."""

    def draw(self, windows: Sequence[Window]) -> list[Picture]:
        pictures = []
        for window, before in zip(windows, Repeat().draw(windows), strict=True):
            meant = dict.fromkeys(id for word in window.wanted.words for id in word.means)
            items = (Item(id, x=0.5, y=0.8, depth=2) for id in meant if not id.startswith(PLACE_PREFIX))
            pictures.append(Picture(before.background, tuple(items)))
        return pictures

    def misfits(self, windows: Sequence[Window]) -> list[float]:
        return [0] * len(windows)


def score_pictures(trial: EvalRequest) -> Scores:
    model = load_drawer(trial.method, Path(trial.model) if trial.model else None)
    boards, left_out = stories_to_score(trial, model.config, in_our_art=trial.method == RULES)
    drawer = Rules() if trial.method == RULES else Lookup() if trial.method == LOOKUP else model
    windows = last_panels(boards, trial.limit)
    masked = [window._replace(gap=page) for window in windows for page in window.pages]
    drawn = dict(zip(masked, drawer.draw(masked), strict=True))

    def row(window: Window) -> dict[str, Ratio]:
        first, middle = (window._replace(gap=page) for page in window.pages[:2])
        found = measures(drawn[window], window.wanted.picture)
        has_changed = window.wanted.picture.ids != middle.wanted.picture.ids
        return found | {
            "iou_changed": (found["iou"][0] * has_changed, has_changed),
            "scene_similarity_changed": (found["scene_similarity"][0] * has_changed, has_changed),
            "pages_changed": (has_changed, 1),
            "iou_first_masked": (object_iou(drawn[first], first.wanted.picture), 1),
            "iou_middle_masked": (object_iou(drawn[middle], middle.wanted.picture), 1),
        }

    scores = pooled(windows, map(row, windows), told_from_swapped(drawer.misfits, windows))
    return replace(scores, left_out=left_out)
