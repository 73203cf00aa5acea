"""Slow work on many texts: shared among the cores, and kept in the cache for the next time."""

import hashlib
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import TypeVar

from joblib import Parallel, cpu_count, delayed

from talewright.errors import StoryError
from talewright.files.atomic import writing_to
from talewright.runtime.cache import cache_folder
from talewright.runtime.progress import progress

Item = TypeVar("Item")

# A process takes seconds to start, which less text than this does not win back.
_CHARACTERS_A_PROCESS = 100_000
_SAVED_AT_ONCE = 50


def remembered(
    work: Callable[[Item], str], items: Sequence[Item], *, name: str, version: str, label: str
) -> list[str]:
    """Return `work(item)` for each item, which is known by its `repr`.

    Args:
        work: A function that another process can import.
        name: That of its file in the cache.
        version: Any text that changes when `work` does. Results of another version are dropped.
    """
    keys = [hashlib.sha256(repr(item).encode()).digest() for item in items]
    with _opened(cache_folder() / f"{name}.sqlite") as store:
        with store:
            store.execute(
                "CREATE TABLE IF NOT EXISTS results (key BLOB PRIMARY KEY, version TEXT, value BLOB)"
            )
            store.execute("DELETE FROM results WHERE version != ?", [version])
        select = "SELECT key, value FROM results WHERE key = ? AND version = ?"
        packed = dict(row for key in keys for row in store.execute(select, [key, version]))
        missing = {key: item for key, item in zip(keys, items, strict=True) if key not in packed}
        processes = min(cpu_count(), 1 + len(repr(list(missing.values()))) // _CHARACTERS_A_PROCESS)
        results = Parallel(processes, return_as="generator")(map(delayed(work), missing.values()))
        done = zip(missing, (zlib.compress(result.encode()) for result in results), strict=True)
        with progress(label, len(missing), hidden=not missing) as advance:
            while batch := dict(islice(done, _SAVED_AT_ONCE)):
                with store:
                    rows = [(key, version, value) for key, value in batch.items()]
                    store.executemany("INSERT OR REPLACE INTO results VALUES (?, ?, ?)", rows)
                packed |= batch
                advance(len(batch))
        return [zlib.decompress(packed[key]).decode() for key in keys]


@contextmanager
def _opened(file: Path) -> Iterator[sqlite3.Connection]:
    with writing_to(file.parent):
        file.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(file, timeout=60)) as store:
            yield store
    except (sqlite3.Error, zlib.error) as error:
        raise StoryError(f"Cannot use the cache {file}: {error}. Delete it, or free some space.") from error
