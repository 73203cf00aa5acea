"""Going through many items: a few at a time, or with a progress bar."""

from collections.abc import Collection, Iterator, Sequence
from typing import TypeVar

from talewright.runtime.progress import progress

Item = TypeVar("Item")


def batches(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    """Cut the items into slices. The last may be shorter."""
    return [items[first : first + size] for first in range(0, len(items), size)]


def tracked(label: str, items: Collection[Item], *, hidden: bool = False) -> Iterator[Item]:
    """Yield each item. It counts as done when the next is asked for."""
    with progress(label, len(items), hidden=hidden) as advance:
        for item in items:
            yield item
            advance(1)
