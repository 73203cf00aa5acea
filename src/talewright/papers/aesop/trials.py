"""What scoring a picture and scoring a text share: which gaps are filled, and the swapped-panel test."""

import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import combinations

from talewright.errors import StoryError
from talewright.papers.aesop.panels import PANELS, Board, Window, every_page
from talewright.research.metrics.scores import Ratio, Scores, ratio_scores, sum_by_document
from talewright.runtime.progress import batches
from talewright.story.fingerprints import fingerprint

Misfits = Callable[[Sequence[Window]], Sequence[float]]
"""How badly what is really in each gap fits there, by a method's lights."""

# Sums of floats may differ by this much with the order of adding.
_ROUNDING = 1e-3


def last_panels(boards: Sequence[Board], limit: int | None) -> list[Window]:
    """Return each page that has two before it. They go by their hash, so a limit takes from all over."""
    windows = [window for window in every_page(boards) if len(window.pages) == PANELS]
    if boards and not windows:
        raise StoryError(
            f"No story here has {PANELS} pages, which a page and its context take. Give longer ones."
        )
    return sorted(windows, key=lambda window: fingerprint(_name(window)))[:limit]


def chance_for(window: Window) -> random.Random:
    """The same for every method."""
    return random.Random(_name(window))


def told_from_swapped(misfits: Misfits, windows: Sequence[Window]) -> Iterator[dict[str, Ratio]]:
    """Swap two panels of each window, and see whether the true order fits better. A tie counts a half."""
    asked = [
        Window(window.board, pages[: place + 1], pages[place])
        for window in windows
        for pages in (window.pages, _swapped(window))
        for place in range(PANELS)
    ]
    distinct = list(dict.fromkeys(asked))
    found = dict(zip(distinct, misfits(distinct), strict=True))
    sums = [sum(map(found.__getitem__, panels)) for panels in batches(asked, PANELS)]
    for true, swapped in zip(sums[::2], sums[1::2], strict=True):
        yield {"swapped_panels": (0.5 if abs(true - swapped) < _ROUNDING else true < swapped, 1)}


def pooled(windows: Sequence[Window], *results: Iterable[Mapping[str, Ratio]]) -> Scores:
    """Each of `results` has a row for each window. A metric that nothing counts towards is left out."""
    parts = sum_by_document(
        (name, window.board.name, share)
        for rows in results
        for window, row in zip(windows, rows, strict=True)
        for name, share in row.items()
    )
    return ratio_scores(
        len(windows), {name: each for name, each in parts.items() if any(part[1] for part in each)}
    )


def _swapped(window: Window) -> tuple[int, ...]:
    pages, (one, other) = list(window.pages), chance_for(window).choice(list(combinations(range(PANELS), 2)))
    pages[one], pages[other] = pages[other], pages[one]
    return tuple(pages)


def _name(window: Window) -> str:
    return f"{window.board.name} {window.gap}"
