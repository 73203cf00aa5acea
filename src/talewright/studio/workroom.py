"""All that a running studio holds.

Routes run one at a time on the event loop, so nothing here needs a lock. Slow work goes to the workers.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Annotated, TypedDict

from fastapi import Depends, Request

from talewright.errors import StoryError
from talewright.files.books import ASSET_PREFIX, folder_name
from talewright.publishing import build_editions
from talewright.studio.open_book import OpenBook
from talewright.studio.shelf import Shelf
from talewright.studio.tasks import Tasks
from talewright.studio.worker import Worker, taking_notes

_SECONDS_AT_REST = 5


class Voice(TypedDict):
    """The writer's options. They come from the command line, never from the page."""

    writer: str | None
    writer_model: str | None
    adapter: str | None


class Workroom:
    def __init__(self, shelf: Shelf, voice: Voice) -> None:
        self.shelf, self.voice, self.tasks = shelf, voice, Tasks()
        self.writer, self.reader, self.illustrator, self.press = Worker(), Worker(), Worker(), Worker()
        self.uploads: dict[str, bytes] = {}
        """The drawings and photos that were uploaded, by their names as assets."""

    def uploaded(self, art: str) -> bytes:
        if (content := self.uploads.get(art.removeprefix(ASSET_PREFIX))) is None:
            raise StoryError("The studio was restarted since that photo was added. Add it again.")
        return content

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        printing = asyncio.create_task(self._keep_editions_fresh())
        yield
        printing.cancel()
        for worker in (self.writer, self.reader, self.illustrator, self.press):
            worker.stop()
        for each in self.shelf.stale():
            with suppress(StoryError), taking_notes():
                each.keep_editions(each.version, build_editions(each.book))

    @asynccontextmanager
    async def upload(self, request: Request, name: str) -> AsyncIterator[Path]:
        """Yield the request's body as a file. Messages about it give the name that the user knows."""
        typed = PureWindowsPath(name)
        ending = typed.suffix if typed.suffix[1:].isalnum() and len(typed.suffix) < 10 else ""
        with self.shelf.scratch() as folder:
            path = folder / (folder_name(typed.stem) + ending)
            with path.open("wb") as file:
                async for chunk in request.stream():
                    file.write(chunk)
            try:
                yield path
            except StoryError as error:
                message = str(error).replace(str(path), typed.name).replace(str(folder), "the upload")
                raise StoryError(message) from error

    async def _keep_editions_fresh(self) -> None:
        while True:
            await asyncio.sleep(1)
            for each in self.shelf.stale():
                if time.monotonic() - each.changed_at > _SECONDS_AT_REST:
                    await self._print(each)

    async def _print(self, each: OpenBook) -> None:
        version, changed_at = each.version, each.changed_at
        with suppress(StoryError):  # The same message comes if the user asks for an edition.
            made, _ = await self.press.call(partial(build_editions, each.book))
            each.keep_editions(version, made)
        each.lacks_editions = each.changed_at != changed_at


async def _workroom(request: Request) -> Workroom:
    workroom: Workroom = request.app.state.workroom
    return workroom


Room = Annotated[Workroom, Depends(_workroom)]
