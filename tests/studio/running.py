"""A real studio, in a process of its own."""

import re
import secrets
from contextlib import contextmanager

import httpx2
from commands import SMALL_WRITER, start
from editing.kite import kite_book
from saving import save_book

import talewright


class Studio:
    def __init__(self, shelf, process):
        self.shelf, self.process = shelf, process
        announced = re.search(r"(http://[\d.:]+)\S+", process.stdout.readline())
        assert announced, process.stderr.read()
        self.address, self.url = announced[0], announced[1]
        self.http = httpx2.Client(base_url=self.url, timeout=120, trust_env=False)
        self.http.get(self.address)  # For the cookie.

    def add(self, book=None):
        key = f"book-{secrets.token_hex(3)}"
        save_book(book or kite_book(), self.shelf / key)
        return key

    def story(self, key):
        return talewright.load(self.shelf / key)

    def edit(self, key, edit, **headers):
        version = self.http.get("/api/book", params={"book": key}).json()["version"]
        form = {"version": version, "edit": edit}
        return self.http.post("/api/edit", params={"book": key}, json=form, headers=headers)


@contextmanager
def studio_on(shelf, before=""):
    with start(
        "studio", shelf, "--port", 0, "--no-browser", "--writer", SMALL_WRITER, before=before
    ) as process:
        try:
            yield Studio(shelf, process)
        finally:
            process.kill()
