"""Finding the outlines that are nearest in meaning to a premise."""

import hashlib
from contextlib import ExitStack
from functools import cache, cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from talewright.runtime.embeddings import MODEL, SentenceEmbedder
from talewright.runtime.model_files import cache_folder, create_once
from talewright.runtime.progress import track
from talewright.writing.brief import Brief
from talewright.writing.outline import Outline, read_outlines
from talewright.writing.people import Wordings, anonymise, find_people

FOLDER = Path(__file__).with_name("outlines")
# Otherwise "A yeti catches a cold" is nearer to "A yeti gives a party" than to "A dragon catches a cold".
_HERO_WEIGHT = 0.35
_INDEX_FORMAT = b"1"


class Match(NamedTuple):
    outline: Outline
    similarity: float
    """The cosine between the premise and the nearest of the outline's."""


class Library(ExitStack):
    """Use it in a `with` block. It loads its model on first use."""

    def __init__(self, folder: Path = FOLDER) -> None:
        super().__init__()
        self._files = sorted(folder.glob("*.toml"))
        self._read = cache(read_outlines)

    @cached_property
    def embedder(self) -> SentenceEmbedder:
        return self.enter_context(SentenceEmbedder())

    def nearest(self, premise: Wordings, count: int) -> list[Match]:
        """Return the outlines that are nearest to a premise, the nearest first."""
        (plain, generic), scored = self.embedder.embed(premise), []
        for file, index in self._indexes.items():
            with_hero, without = (index[name].astype(np.float32) for name in ("plain", "generic"))
            cosines = _HERO_WEIGHT * with_hero @ plain + (1 - _HERO_WEIGHT) * without @ generic
            best = np.full(index["outline"].max() + 1, -1.0)
            np.maximum.at(best, index["outline"], cosines)
            scored += [(float(cosine), file, number) for number, cosine in enumerate(best)]
        # Only the files that hold one of these are parsed.
        return [
            Match(self._read(file)[number], cosine)
            for cosine, file, number in sorted(scored, reverse=True)[:count]
        ]

    @cached_property
    def _indexes(self) -> dict[Path, NDArray[np.void]]:
        """Each file's vectors are cached by its contents, so that adding an outline costs little."""
        paths = {
            file: cache_folder()
            / "outlines"
            / f"{hashlib.sha256(_INDEX_FORMAT + MODEL.encode() + file.read_bytes()).hexdigest()[:16]}.npy"
            for file in self._files
        }
        if missing := [file for file, path in paths.items() if not path.exists()]:
            for file in track("Reading the outlines (once)", missing):
                create_once(paths[file], partial(self._write_index, file))
        return {file: index for file, path in paths.items() if len(index := np.load(path))}

    def _write_index(self, file: Path, target: Path) -> None:
        rows = [
            (number, text)
            for number, each in enumerate(self._read(file))
            for text in (*each.about, each.when)
        ]
        wordings = [anonymise(text, find_people(Brief(text))) for _, text in rows]
        vector = (np.float16, self.embedder.embed(["."]).shape[1])
        index = np.zeros(len(rows), [("outline", np.int32), ("plain", *vector), ("generic", *vector)])
        for row, ((number, _), each) in enumerate(zip(rows, wordings, strict=True)):
            index[row] = number, *self.embedder.embed(each)
        with target.open("wb") as output:
            np.save(output, index)
