"""What the sets of pictures have in common: a picture or a box of one, and the parts of a published set."""

import hashlib
import io
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import TypeVar

from PIL import Image

from talewright.errors import StoryError
from talewright.files.albums import each_read
from talewright.files.photos import decode_photo, is_photo, read_photo
from talewright.runtime.progress import progress

Example = TypeVar("Example")
Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in pixels."""

SPLITS = ("train", "validation", "test", "held-out", "all")
UNSPLIT = "all"

_SPLIT_NAMES = {"train": "train|training", "validation": "val|valid|validation|dev", "test": "test|testing"}


@dataclass(frozen=True)
class Picture:
    file: Path
    box: Box | None = None
    content: bytes | None = field(default=None, repr=False)
    """That of the file, if it is in hand already."""

    @cached_property
    def name(self) -> str:
        """Follows from the file's contents, so a copy under another name is known for the same."""
        with suppress(OSError), self.file.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
        return str(self.file)

    def opened(self, enough: int) -> Image.Image:
        """Return it upright in RGB. `enough` is the pixels needed along its longer side."""
        if self.content is not None:
            return decode_photo(io.BytesIO(self.content), self.file, enough).on_white()
        if self.box is None:
            return read_photo(self.file, enough).on_white()
        left, top, right, bottom = map(round, self.box)
        return read_photo(self.file).on_white().crop((left, top, max(right, left + 1), max(bottom, top + 1)))


def readable(examples: Sequence[Example], picture: Callable[[Example], Picture]) -> list[Example]:
    """Leave out the examples whose pictures are missing or damaged, and say which those are."""
    files = dict.fromkeys(picture(each).file for each in examples)
    with progress("Opening the pictures", len(files)) as advance:

        def opens(file: Path) -> Path:
            advance(1)
            read_photo(file, 32)
            return file

        sound = set(each_read(opens, files))
    return [each for each in examples if picture(each).file in sound]


def files_under(folder: Path) -> list[Path]:
    """Return all but the hidden files, and the copies that a Mac adds to an archive."""
    return sorted(
        file
        for file in folder.rglob("*")
        if not any(part.startswith((".", "__MACOSX")) for part in file.relative_to(folder).parts)
        and not file.is_dir()
    )


class Album:
    """Finds the pictures that a set's annotations name, wherever in the set's folder they lie."""

    def __init__(self, data: Path) -> None:
        self._folder = data if data.is_dir() else data.parent
        files = list(filter(is_photo, files_under(self._folder)))
        # Annotations are often in a folder beside that of the pictures.
        files = files or sorted(filter(is_photo, self._folder.resolve().parent.glob("[!.]*/[!.]*")))
        self._files: dict[str, list[Path]] = {}
        for file in files:
            self._files.setdefault(_key(file.stem), []).append(file)

    def find(self, *names: str, near: Iterable[str] = ()) -> Picture:
        """Return the first of these that is there. Of namesakes, the one most in the folders `near`."""
        for name in names:
            path = PureWindowsPath(name)
            stem = path.stem if is_photo(Path(path.name)) else path.name
            if found := self._files.get(_key(stem)):
                hints = {*path.parts, *near}
                return Picture(max(found, key=lambda file: len(hints.intersection(file.parts))))
        return Picture(self._folder / PureWindowsPath(names[0]).name)


def _key(stem: str) -> str:
    """COCO's number finds its picture, whichever year's name that has."""
    return re.sub(r"^(coco_[a-z]+\d+_)?0*(?=\d+$)", "", stem.casefold())


def split_named(name: str) -> str:
    """Return the split that a file's or folder's name tells of, as in captions_val2017.json."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)
    named = (split for split, names in _SPLIT_NAMES.items() for w in words if re.fullmatch(names, w.lower()))
    return next(named, UNSPLIT)


def part_to_score(splits: Mapping[str, Sequence[Example]], split: str | None) -> list[Example]:
    """Unless a split is asked for, that is test, else validation, else all."""
    if split is None:
        split = next((name for name in ("test", "validation") if name in splits), UNSPLIT)
    if split in (UNSPLIT, "held-out"):
        return [each for part in splits.values() for each in part]
    if split not in splits:
        raise StoryError(f'The data has no split "{split}". Choose from: {", ".join({*splits, UNSPLIT})}.')
    return list(splits[split])


def part_to_learn(splits: Mapping[str, Sequence[Example]], held_out: float) -> tuple[list[Example], float]:
    """Return the examples to learn from, and the share to hold out: none, if the set has a part to score."""
    scored = {"test", "validation"} & splits.keys()
    if scored and (rest := [each for name, part in splits.items() if name not in scored for each in part]):
        return rest, 0
    return part_to_score(splits, UNSPLIT), held_out
