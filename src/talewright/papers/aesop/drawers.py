"""The ways to fill a gap with a picture."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from talewright.papers.aesop import ILLUSTRATE, learner_of
from talewright.papers.aesop.panels import Picture, Window
from talewright.papers.aesop.settings import Config
from talewright.papers.aesop.similarity import scene_similarity


class Drawer(Protocol):
    config: Config | None

    def draw(
        self, windows: Sequence[Window], seed: int | None = None, *, daring: bool = False
    ) -> list[Picture]: ...

    def misfits(self, windows: Sequence[Window]) -> list[float]: ...


class Repeat:
    """Copies the picture before the gap, or else the one after it. A page that stands alone keeps its own."""

    config: Config | None = None

    def draw(
        self, windows: Sequence[Window], seed: int | None = None, *, daring: bool = False
    ) -> list[Picture]:
        return list(map(_neighbour, windows))

    def misfits(self, windows: Sequence[Window]) -> list[float]:
        return [
            -scene_similarity(_neighbour(window), window.wanted.picture) * bool(window.pages[1:])
            for window in windows
        ]


def load_drawer(method: str, folder: Path | None) -> Drawer:
    """Only `repeat` has no folder."""
    drawer: Drawer = learner_of(ILLUSTRATE, method).load(folder) if folder else Repeat()
    return drawer


def _neighbour(window: Window) -> Picture:
    place = min(abs(window.pages.index(window.gap) - 1), len(window.pages) - 1)
    return window.board.panels[window.pages[place]].picture
