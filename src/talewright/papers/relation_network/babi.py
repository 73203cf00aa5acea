"""The bAbI tasks (Weston et al. 2015): numbered sentences, and among them questions with their answers."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from talewright.errors import StoryError
from talewright.files.data_files import line_error, read_lines
from talewright.research.splits import is_held_out
from talewright.story.fingerprints import fingerprint

_FILE = re.compile(r"qa(\d+)_(?:.*_)?(train|valid|test)\.txt(?:\.gz)?", re.IGNORECASE)
_LINE = re.compile(r"(\d+) ([^\t]*\S) *(?:\t([^\t]+)(?:\t[\d ]*)?)?")
_ENGLISH_FOLDERS = ("en-10k", "en-valid-10k", "en", "en-valid")
"""The release's folders, the largest first. Its others are in Hindi or scrambled."""
_VALIDATION_SHARE = 0.03

WINDOW = 20
"""The number of sentences before a question that the network reads."""


class BabiQuestion(NamedTuple):
    task: int
    """0 if the file's name does not tell."""
    story: tuple[str, ...]
    """All the sentences before it."""
    text: str
    answer: str


class BabiFile(NamedTuple):
    split: str | None
    """One of train, valid and test, if the file's name tells."""
    questions: list[BabiQuestion]


def read_babi(data: Path) -> list[BabiFile]:
    """Read a file, a folder of them, or the whole release, taking the largest version of each task."""
    if not data.is_dir():
        return [_read_file(data)]
    folders = [
        data,
        *(found for name in _ENGLISH_FOLDERS for found in (data / name, *sorted(data.glob(f"*/{name}")))),
    ]
    files: dict[tuple[int, str | None], Path] = {}
    for file in (file for folder in folders for file in sorted(folder.glob("*"))):
        task, split = _parse_file_name(file)
        # en-valid-10k's validation questions are a part of en-10k's training file.
        is_repeat = split == "valid" and files.get((task, "train"), file).parent != file.parent
        if split and not is_repeat:
            files.setdefault((task, split), file)
    if not files:
        raise StoryError(f"{data} holds none of bAbI's files. Give the folder that has en-10k in it.")
    return [_read_file(files[key]) for key in sorted(files)]


def _parse_file_name(file: Path) -> tuple[int, str | None]:
    found = _FILE.fullmatch(file.name)
    return (int(found[1]), found[2].lower()) if found else (0, None)


def _read_file(file: Path) -> BabiFile:
    task, split = _parse_file_name(file)
    return BabiFile(split, list(_parse_questions(file, task)))


def _parse_questions(file: Path, task: int) -> Iterator[BabiQuestion]:
    story: tuple[str, ...] = ()
    for number, line in enumerate(read_lines(file), 1):
        if not line.strip():
            continue
        found = _LINE.fullmatch(line.strip())
        if not found or ("?" in found[2] and not found[3]):
            raise line_error(file, number, "a numbered sentence, or a question with a tab and its answer")
        if found[1] == "1":
            story = ()
        if found[3]:
            yield BabiQuestion(task, story, found[2], found[3].strip())
        else:
            story += (found[2],)


def with_split_keys(file: BabiFile) -> Iterator[tuple[str, BabiQuestion]]:
    """Pair each question with the key by which it is held out, or recognised as trained on.

    A published split has one key: bAbI's generator repeats some short stories from split to split, and the
    published scores count them.
    """
    file_key = f"{file.split} {len(file.questions)} {file.questions[:50]}"
    for question in file.questions:
        yield file_key if file.split else " ".join(question.story[:2]), question


def load_training_splits(
    data: Path, held_out: float
) -> tuple[list[BabiQuestion], list[BabiQuestion], list[str]]:
    """Return the questions to train on, those to validate on, and the fingerprints of both."""
    used = [
        (name, question)
        for file in read_babi(data)
        for name, question in with_split_keys(file)
        if file.split != "test" and (file.split or not is_held_out(name, held_out))
    ]
    training, validation = list[BabiQuestion](), list[BabiQuestion]()
    for _, question in used:
        is_validation = is_held_out(f"validation {question.story[:2]}", _VALIDATION_SHARE)
        (validation if is_validation else training).append(question)
    if not (training and validation):
        raise StoryError(
            f"{data} has {len(used)} questions outside its test files, which is too few to train on. "
            "Give the folder that has bAbI's training files."
        )
    return training, validation, sorted(map(fingerprint, {name for name, _ in used}))
