"""Progress: as bars on stderr, and to whoever watches."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

Watcher = Callable[[str, float | None], None]
"""Is told what is being done, and what share of it is finished if that is known."""

watchers: list[Watcher] = []
bars_hidden = ContextVar("bars_hidden", default=False)
"""Set by a thread that does one part of a task that has a bar of its own."""


@contextmanager
def progress(
    label: str, total: float | None = None, *, hidden: bool = False
) -> Iterator[Callable[[float], None]]:
    """Show a bar while the block runs, and yield a function that advances it."""
    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
    )
    with Progress(
        *columns,
        console=console,
        transient=True,
        refresh_per_second=4,
        disable=hidden or bars_hidden.get() or not console.is_terminal,
    ) as bar:
        task = bar.add_task(label, total=total)

        def advance(amount: float) -> None:
            bar.advance(task, amount)
            for watcher in watchers:
                watcher(label, bar.tasks[0].completed / total if total else None)

        advance(0)
        yield advance


# MERGED Going through many items: a few at a time, or with a progress bar.

Item = TypeVar("Item")


def batches(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    """Cut the items into slices. The last may be shorter."""
    return [items[first : first + size] for first in range(0, len(items), size)]


def track(label: str, items: Collection[Item], *, hidden: bool = False) -> Iterator[Item]:
    """Yield each item. It counts as done when the next is asked for."""
    with progress(label, len(items), hidden=hidden) as advance:
        for item in items:
            yield item
            advance(1)
