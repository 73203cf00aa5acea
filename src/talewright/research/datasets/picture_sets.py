"""MERGED: write this docstring."""

import os
import re
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path, PureWindowsPath

from talewright.errors import StoryError
from talewright.files.photos import is_photo
from talewright.vision.pictures import Example, Picture

SPLITS = ("train", "validation", "test", "held-out", "all")

UNSPLIT = "all"

_SPLIT_NAMES = {"train": "train|training", "validation": "val|valid|validation|dev", "test": "test|testing"}


def list_files(folder: Path) -> list[Path]:
    """Return all but the hidden files and the copies that a Mac adds to an archive. Links are followed."""
    files: list[Path] = []
    for place, folders, names in os.walk(folder, followlinks=True):
        above = {each.resolve() for each in (Path(place), *Path(place).parents)}
        folders[:] = [
            name
            for name in folders
            if not name.startswith((".", "__MACOSX")) and Path(place, name).resolve() not in above
        ]
        files += (Path(place, name) for name in names if not name.startswith("."))
    return sorted(files)


class PictureIndex:
    """Finds the pictures that a set's annotations name, wherever in the set's folder they lie."""

    def __init__(self, data: Path) -> None:
        self._folder = self._top = data if data.is_dir() else data.parent
        if not (files := list(filter(is_photo, list_files(self._folder)))):
            # Annotations are often in a folder beside that of the pictures.
            self._top = self._folder.resolve().parent
            files = sorted(filter(is_photo, self._top.glob("[!.]*/[!.]*")))
        self._folders = {_key(file.parent.name) for file in files}
        self._files: dict[str, list[Path]] = {}
        for file in files:
            self._files.setdefault(_key(file.stem), []).append(file)

    def find(self, *names: str, near: Path | None = None, split: str = UNSPLIT) -> Picture:
        """Return the picture of the first name that has one, or else a picture that cannot be read.

        Args:
            near: The file that names it. Of namesakes, the one nearest to that is meant.
            split: A picture in another split's folder is not the one.
        """
        for name in names:
            path = PureWindowsPath(name)
            stated = _key(path.parent.name)
            found = [
                file
                for file in self._files.get(_key(path.stem if is_photo(Path(path.name)) else path.name), ())
                if (stated not in self._folders or stated == _key(file.parent.name))
                and (split == UNSPLIT or split_from_path(file.parent, self._top) in (split, UNSPLIT))
            ]
            if found:
                return Picture(found[0] if len(found) == 1 else _meant(found, path, near))
        return Picture((near.parent if near else self._folder).joinpath(*_relative(names[0])))


def _meant(namesakes: Sequence[Path], name: PureWindowsPath, near: Path | None) -> Path:
    def fit(file: Path) -> tuple[int, int, bool]:
        stated = os.path.commonprefix([file.parts[-2::-1], name.parts[-2::-1]])  # noqa: RUF071
        shared = os.path.commonprefix([file.parts, near.parts if near else ()])  # noqa: RUF071
        return len(stated), len(shared), file.suffix.lower() == name.suffix.lower()

    best, second, *_ = sorted(namesakes, key=fit, reverse=True)
    if fit(best) == fit(second) and Picture(best).name != Picture(second).name:
        raise StoryError(
            f'{near or "The data"} names "{name.name}", which could be {best} or {second}. '
            "Name its folder too, or rename one of them."
        )
    return best


def _relative(name: str) -> tuple[str, ...]:
    path = PureWindowsPath(name)
    return (path.name,) if path.anchor or ".." in path.parts else path.parts


def _key(stem: str) -> str:
    """COCO's number finds its picture, whichever year's name that has."""
    return re.sub(r"^(coco_[a-z]+\d+_)?0*(?=\d+$)", "", unicodedata.normalize("NFC", stem).casefold())


def split_from_name(name: str) -> str:
    """Return the split that a file's or folder's name tells of, as in captions_val2017.json."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)
    named = (split for split, names in _SPLIT_NAMES.items() for w in words if re.fullmatch(names, w.lower()))
    return next(named, UNSPLIT)


def split_from_path(place: Path, top: Path) -> str:
    """Return the split that is named nearest to a file or folder, on the way up to `top`."""
    names = place.relative_to(top).parts if place.is_relative_to(top) and place != top else (place.name,)
    named = (split_from_name(name) for name in reversed(names) if place != top or not place.is_dir())
    return next((split for split in named if split != UNSPLIT), UNSPLIT)


def eval_examples(splits: Mapping[str, Sequence[Example]], split: str | None) -> list[Example]:
    """Unless a split is asked for, that is test, else validation, else all."""
    if split is None:
        split = next((name for name in ("test", "validation") if name in splits), UNSPLIT)
    if split in (UNSPLIT, "held-out"):
        return [each for part in splits.values() for each in part]
    if split not in splits:
        names = ", ".join(sorted({*splits, UNSPLIT}))
        raise StoryError(f'The data has no split "{split}". Choose from: {names}.')
    return list(splits[split])


def train_examples(splits: Mapping[str, Sequence[Example]], held_out: float) -> tuple[list[Example], float]:
    """Return the examples to learn from, and the share to hold out: none, if the set has a part to score."""
    scored = {"test", "validation"} & splits.keys()
    if scored and (rest := [each for name, part in splits.items() if name not in scored for each in part]):
        return rest, 0
    return eval_examples(splits, UNSPLIT), held_out
