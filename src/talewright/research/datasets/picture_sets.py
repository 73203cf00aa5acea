"""What image data sets share: finding the file that an annotation names, and finding the splits."""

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
"""The split of an example whose data set names none."""

_SPLIT_NAMES = {"train": "train|training", "validation": "val|valid|validation|dev", "test": "test|testing"}


def list_files(folder: Path) -> list[Path]:
    """List files recursively, following links, except hidden ones and an archive's __MACOSX copies."""
    files: list[Path] = []
    for path, folders, names in os.walk(folder, followlinks=True):
        ancestors = {each.resolve() for each in (Path(path), *Path(path).parents)}
        folders[:] = [
            name
            for name in folders
            if not name.startswith((".", "__MACOSX")) and Path(path, name).resolve() not in ancestors
        ]
        files += (Path(path, name) for name in names if not name.startswith("."))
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
        """Return the picture of the first name that has one, or else one whose file does not exist.

        Args:
            near: The file that names it. Of several with that name, the one nearest to it is chosen.
            split: A picture in another split's folder is never chosen.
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
                return Picture(found[0] if len(found) == 1 else _disambiguate(found, path, near))
        return Picture((near.parent if near else self._folder).joinpath(*_safe_parts(names[0])))


def _disambiguate(candidates: Sequence[Path], name: PureWindowsPath, near: Path | None) -> Path:
    def closeness(file: Path) -> tuple[int, int, bool]:
        stated = os.path.commonprefix([file.parts[-2::-1], name.parts[-2::-1]])  # noqa: RUF071
        shared = os.path.commonprefix([file.parts, near.parts if near else ()])  # noqa: RUF071
        return len(stated), len(shared), file.suffix.lower() == name.suffix.lower()

    best, second, *_ = sorted(candidates, key=closeness, reverse=True)
    if closeness(best) == closeness(second) and Picture(best).digest != Picture(second).digest:
        raise StoryError(
            f'{near or "The data"} names "{name.name}", which could be {best} or {second}. '
            "Name its folder too, or rename one of them."
        )
    return best


def _safe_parts(name: str) -> tuple[str, ...]:
    path = PureWindowsPath(name)
    return (path.name,) if path.anchor or ".." in path.parts else path.parts


def _key(stem: str) -> str:
    """Normalise a file's stem, so that 42 and COCO_val2014_000000000042 have the same key."""
    return re.sub(r"^(coco_[a-z]+\d+_)?0*(?=\d+$)", "", unicodedata.normalize("NFC", stem).casefold())


def split_from_name(name: str) -> str:
    """Return the split in a file's or folder's name, as in captions_val2017.json."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)
    named = (split for split, names in _SPLIT_NAMES.items() for w in words if re.fullmatch(names, w.lower()))
    return next(named, UNSPLIT)


def split_from_path(path: Path, top: Path) -> str:
    """Return the split that is named nearest to a file or folder, on the way up to `top`."""
    names = path.relative_to(top).parts if path.is_relative_to(top) and path != top else (path.name,)
    named = (split_from_name(name) for name in reversed(names) if path != top or not path.is_dir())
    return next((split for split in named if split != UNSPLIT), UNSPLIT)


def eval_examples(splits: Mapping[str, Sequence[Example]], split: str | None) -> list[Example]:
    """Return the split's examples: by default those of test, else of validation, else all."""
    if split is None:
        split = next((name for name in ("test", "validation") if name in splits), UNSPLIT)
    if split in (UNSPLIT, "held-out"):
        return [each for part in splits.values() for each in part]
    if split not in splits:
        names = ", ".join(sorted({*splits, UNSPLIT}))
        raise StoryError(f'The data has no split "{split}". Choose from: {names}.')
    return list(splits[split])


def train_examples(splits: Mapping[str, Sequence[Example]], held_out: float) -> tuple[list[Example], float]:
    """Return the training examples, and the share to hold out: 0 if there is a test or validation split."""
    scored = {"test", "validation"} & splits.keys()
    if scored and (rest := [each for name, part in splits.items() if name not in scored for each in part]):
        return rest, 0
    return eval_examples(splits, UNSPLIT), held_out
