"""Slow work on many texts or pictures: shared among the cores, and kept in the cache for the next time."""

import hashlib
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from joblib import Parallel, cpu_count, delayed
from numpy.typing import NDArray

from talewright.errors import StoryError
from talewright.files.atomic import replacing, writing_to
from talewright.runtime.model_files import cache_folder
from talewright.runtime.progress import progress

Item = TypeVar("Item")

# A process takes seconds to start, which less text than this does not win back.
_CHARACTERS_A_PROCESS = 100_000
_SAVED_AT_ONCE = 50


def cached_map(
    work: Callable[[Item], str], items: Sequence[Item], *, name: str, version: str, label: str
) -> list[str]:
    """Return `work(item)` for each item, which is known by its `repr`.

    Args:
        work: A function that another process can import.
        name: That of its file in the cache.
        version: Any text that changes when `work` does. Results of another version are dropped.
    """

    def on_all_cores(missing: list[Item]) -> Iterator[bytes]:
        processes = min(cpu_count(), 1 + len(repr(missing)) // _CHARACTERS_A_PROCESS)
        results = Parallel(processes, return_as="generator")(map(delayed(work), missing))
        return (zlib.compress(result.encode()) for result in results)

    with _using(cache_folder() / f"{name}.sqlite"):
        packed = cached_batch_map(on_all_cores, items, repr, name=name, version=version, label=label)
        return [zlib.decompress(each).decode() for each in packed]


def cached_batch_map(
    work: Callable[[list[Item]], Iterable[bytes]],
    items: Sequence[Item],
    key: Callable[[Item], str],
    *,
    name: str,
    version: str,
    label: str,
) -> list[bytes]:
    """As `cached_map`, where `work` is given all the items that are missing, and yields a result for each."""
    keys = [hashlib.sha256(key(item).encode()).digest() for item in items]
    file = cache_folder() / f"{name}.sqlite"
    with writing_to(file.parent):
        file.parent.mkdir(parents=True, exist_ok=True)
    with _using(file), closing(sqlite3.connect(file, timeout=60)) as store:
        with store:
            store.execute(
                "CREATE TABLE IF NOT EXISTS results (key BLOB PRIMARY KEY, version TEXT, value BLOB)"
            )
            store.execute("DELETE FROM results WHERE version != ?", [version])
        select = "SELECT key, value FROM results WHERE key = ? AND version = ?"
        results = dict(row for each in keys for row in store.execute(select, [each, version]))
        missing = {each: item for each, item in zip(keys, items, strict=True) if each not in results}
        done = zip(missing, work(list(missing.values())), strict=True)
        with progress(label, len(missing), hidden=not missing) as advance:
            while batch := dict(islice(done, _SAVED_AT_ONCE)):
                with store:
                    rows = [(each, version, value) for each, value in batch.items()]
                    store.executemany("INSERT OR REPLACE INTO results VALUES (?, ?, ?)", rows)
                results |= batch
                advance(len(batch))
        return [results[each] for each in keys]


@contextmanager
def _using(file: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, zlib.error) as error:
        raise StoryError(f"Cannot use the cache {file}: {error}. Delete it, or free some space.") from error


# MERGED Arrays that are slow to work out and too many for the memory: a file for each in the cache.

_ROOM = 4 * 2**30


class ArrayCache:
    def __init__(self, name: str, max_bytes: int = _ROOM) -> None:
        """Those used longest ago are dropped now, down to `max_bytes` bytes. None is dropped while it is open."""
        self._folder = cache_folder() / name
        with suppress(OSError):  # Another run may be at it too.
            files = [(file.stat(), file) for file in self._folder.glob("*.npy")]
            for facts, file in sorted(files, key=lambda each: -each[0].st_mtime_ns):
                if (max_bytes := max_bytes - facts.st_size) < 0:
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
