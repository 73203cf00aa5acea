"""Arrays that are slow to work out and too many for the memory: a file for each in the cache."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from talewright.files.atomic import replacing
from talewright.runtime.cache import cache_folder

_ROOM = 4 * 2**30


class ArrayCache:
    def __init__(self, name: str, room: int = _ROOM) -> None:
        """Those used longest ago are dropped now, down to `room` bytes. None is dropped while it is open."""
        self._folder = cache_folder() / name
        with suppress(OSError):  # Another run may be at it too.
            files = [(file.stat(), file) for file in self._folder.glob("*.npy")]
            for facts, file in sorted(files, key=lambda each: -each[0].st_mtime_ns):
                if (room := room - facts.st_size) < 0:
                    file.unlink()

    def get(self, key: str, work: Callable[[], NDArray[Any]]) -> NDArray[Any]:
        """Return what `work` does. The key holds all that the result depends on."""
        file = self._folder / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.npy"
        with suppress(OSError, ValueError, EOFError):
            array: NDArray[Any] = np.load(file)
            file.touch()
            return array
        array = work()
        with replacing(file) as scratch, scratch.open("wb") as content:
            np.save(content, array)
        return array
