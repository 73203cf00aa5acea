"""The bAbI tasks (Weston et al. 2015): numbered sentences, and among them questions with their answers."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from talewright.errors import StoryError
from talewright.files.data_files import malformed, read_lines

_FILE = re.compile(r"qa(\d+)_(?:.*_)?(train|valid|test)\.txt(?:\.gz)?", re.IGNORECASE)
_LINE = re.compile(r"(\d+) ([^\t]*\S) *(?:\t([^\t]+)(?:\t[\d ]*)?)?")
_ENGLISH = ("en-10k", "en-valid-10k", "en", "en-valid")
"""The release's folders, the largest first. Its others are in Hindi or scrambled."""


class Question(NamedTuple):
    task: int
    """0 if the file's name does not tell."""
    story: tuple[str, ...]
    """All the sentences before it."""
    text: str
    answer: str


class Part(NamedTuple):
    """A file."""

    split: str | None
    questions: list[Question]


def read_babi(data: Path) -> list[Part]:
    """Read a file, a folder of them, or the release, of whose versions of a task the largest is taken."""
    if not data.is_dir():
        return [_read(data)]
    folders = [
        data,
        *(found for name in _ENGLISH for found in (data / name, *sorted(data.glob(f"*/{name}")))),
    ]
    files: dict[tuple[int, str | None], Path] = {}
    for file in (file for folder in folders for file in sorted(folder.glob("*"))):
        task, split = _named(file)
        # A valid file was cut from the training file of the folder that has none.
        is_repeat = split == "valid" and files.get((task, "train"), file).parent != file.parent
        if split and not is_repeat:
            files.setdefault((task, split), file)
    if not files:
        raise StoryError(f"{data} holds none of bAbI's files. Give the folder that has en-10k in it.")
    return [_read(files[key]) for key in sorted(files)]


def _named(file: Path) -> tuple[int, str | None]:
    found = _FILE.fullmatch(file.name)
    return (int(found[1]), found[2].lower()) if found else (0, None)


def _read(file: Path) -> Part:
    task, split = _named(file)
    return Part(split, list(_questions(file, task)))


def _questions(file: Path, task: int) -> Iterator[Question]:
    story: tuple[str, ...] = ()
    for number, line in enumerate(read_lines(file), 1):
        if not line.strip():
            continue
        found = _LINE.fullmatch(line.strip())
        if not found or ("?" in found[2] and not found[3]):
            raise malformed(file, number, "a numbered sentence, or a question with a tab and its answer")
        if found[1] == "1":
            story = ()
        if found[3]:
            yield Question(task, story, found[2], found[3].strip())
        else:
            story += (found[2],)
