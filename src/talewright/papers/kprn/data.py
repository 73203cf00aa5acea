"""The data of `train` and `eval`, and its one split."""

from pathlib import Path
from typing import NamedTuple

from talewright.errors import StoryError
from talewright.recommending.interactions import Interactions, Read, is_published, read_interactions
from talewright.recommending.library import read_lendings
from talewright.research.splits import HELD_OUT, is_held_out

_VALIDATION = 0.05


class Split(NamedTuple):
    training: list[Read]
    validation: list[Read]
    test: list[Read]


def read_data(data: Path, library: str) -> Interactions:
    """Read a published set, or a table of who read what with the library that it is about."""
    if not is_published(data):
        return read_lendings(data, Path(library) if library else None)
    if library:
        raise StoryError(f"{data} comes with its own facts. Leave --library out.")
    return read_interactions(data)


def name_of(read: Read) -> str:
    return "\t".join(read)


def split_reads(data: Interactions, held_out: float = HELD_OUT) -> Split:
    """Keep the makers' test part, or hold out a share by a hash of the reader and the item."""
    split, tested = Split([], [], []), set(data.tested)
    for read in sorted(data.reads):
        if read in tested if tested else is_held_out(name_of(read), held_out):
            split.test.append(read)
        elif is_held_out(f"validation\t{name_of(read)}", _VALIDATION):
            split.validation.append(read)
        else:
            split.training.append(read)
    return split
