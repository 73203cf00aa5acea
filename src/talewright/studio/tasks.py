"""Work that the page starts, watches, and may cancel."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from typing import Any, Literal

from pydantic import BaseModel

from talewright.errors import StoryError
from talewright.runtime.progress import Watcher

Work = Callable[[Watcher], Awaitable[tuple[Any, list[str]]]]


class Task(BaseModel):
    id: str
    kind: Literal["book", "page"]
    title: str
    state: Literal["running", "done", "failed"] = "running"
    step: str = "Waiting for its turn"
    share: float | None = None
    notes: list[str] = []
    """Why it failed, or what there is to know of its result."""
    result: Any = None


class Tasks:
    def __init__(self) -> None:
        self._tasks: dict[str, tuple[Task, asyncio.Task[None]]] = {}

    def all(self) -> list[Task]:
        return [task for task, _ in self._tasks.values()]

    def start(self, kind: Literal["book", "page"], title: str, work: Work) -> Task:
        task = Task(id=secrets.token_hex(4), kind=kind, title=title)

        def watch(step: str, share: float | None) -> None:
            task.step, task.share = step, share

        async def run() -> None:
            try:
                task.result, task.notes = await work(watch)
                task.state = "done"
            except StoryError as error:
                task.state, task.notes = "failed", [str(error)]

        self._tasks[task.id] = task, asyncio.create_task(run())
        return task

    def drop(self, id: str) -> None:
        """Forget a task, and cancel it if it is running."""
        if found := self._tasks.pop(id, None):
            found[1].cancel()
