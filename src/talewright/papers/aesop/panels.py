"""A story as AESOP's models see it: panels of words and of placed objects, one of which is the gap."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from talewright.files.books import Book

PANELS = 3
"""In a window."""
GAP_PLACES = (0, 1, *[PANELS - 1] * 4)
"""In training the gap is at one of these. The last is the one that a new book needs."""
FARTHEST = 4
"""The greatest depth."""

Art = Literal["ours", "published"]
"""Whose objects the ids name."""


class Item(NamedTuple):
    """An object. A background is one too, with its time as the pose and its weather as the expression."""

    id: str
    """One of a book's cast is "@id"."""
    noun: str = ""
    x: float = 0
    """From 0 to 1, as is y."""
    y: float = 0
    depth: float = 0
    flip: bool = False
    pose: str | None = None
    expression: str | None = None


class Picture(NamedTuple):
    background: Item
    items: tuple[Item, ...] = ()
    """From back to front."""

    @property
    def ids(self) -> frozenset[str]:
        return frozenset(item.id for item in self.items)


class Word(NamedTuple):
    text: str
    """In lower case."""
    means: tuple[str, ...] = ()
    """The ids of the objects that it could stand for."""
    part: Literal["", "name", "noun", "plural", "lead-in"] = ""
    """How it calls them. A lead-in is the "her old" of "her old mother"."""


class Panel(NamedTuple):
    text: str
    words: tuple[Word, ...]
    picture: Picture


@dataclass(frozen=True, eq=False)
class Board:
    """A whole story."""

    name: str
    """What decides its split."""
    art: Art
    panels: Sequence[Panel]
    cast: Mapping[str, tuple[str, ...]]
    """What each character is called, by id: the name first, and the most important character first."""
    book: Callable[[], Book] = field(repr=False)
    """Returns it in our own art."""


class Window(NamedTuple):
    """Up to three panels that follow each other."""

    board: Board
    pages: tuple[int, ...]
    """In the order of telling."""
    gap: int
    """The page whose picture or text is to be made."""
    wrong_page: int | None = None
    """Another page, whose picture is shown at the gap as a test."""

    @property
    def wanted(self) -> Panel:
        return self.board.panels[self.gap]

    @property
    def shown(self) -> Picture:
        return self.board.panels[self.pictured(self.gap)].picture

    def pictured(self, page: int) -> int:
        """Return the page whose picture goes with a page's text."""
        return self.wrong_page if page == self.gap and self.wrong_page is not None else page


def window_at(board: Board, gap: int, place: int = PANELS - 1) -> Window:
    """Return the window in which a page stands at a place, less any pages beyond the story's ends."""
    pages = range(max(gap - place, 0), min(gap - place + PANELS, len(board.panels)))
    return Window(board, tuple(pages), gap)


def every_page(boards: Sequence[Board]) -> list[Window]:
    """Return each page as the gap at the end of its window."""
    return [window_at(board, page) for board in boards for page in range(len(board.panels))]
