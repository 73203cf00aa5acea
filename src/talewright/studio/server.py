"""Starting the studio, on this computer only."""

import os
import socket
import webbrowser
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlencode

import uvicorn
from platformdirs import user_documents_path

from talewright.errors import StoryError
from talewright.files.books import STORY_FILE
from talewright.studio.app import make_app
from talewright.studio.shelf import Shelf
from talewright.studio.workroom import Voice, Workroom

_LOOPBACK = "127.0.0.1"


def serve(
    folder: Path | None, port: int, voice: Voice, *, announce: Callable[[str], None], browse: bool
) -> None:
    """Run until Ctrl-C. A book's own folder is opened on the shelf that is the folder around it."""
    folder, place = (folder or user_documents_path() / "Talewright").resolve(), ""
    if os.path.isfile(folder / STORY_FILE):  # noqa: PTH113 (never raises)
        folder, place = folder.parent, "#" + urlencode({"book": folder.name})
    with closing(_listen(port)) as listener:
        port = listener.getsockname()[1]
        app = make_app(Workroom(Shelf(folder), voice), port)
        address = f"http://{_LOOPBACK}:{port}/{place}"
        announce(f"The studio is at {address}\nYour books are in {folder}. Ctrl-C stops it.")
        if browse:
            webbrowser.open(address)
        config = uvicorn.Config(app, log_level="error", proxy_headers=False, timeout_graceful_shutdown=1)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise StoryError(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}. If a studio is running already, "
            f"open http://{_LOOPBACK}:{port}/. Otherwise choose another with --port."
        ) from error
    # asyncio sets this only on sockets that it made, and without it every answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
