"""Where downloaded and converted models are kept."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock
from platformdirs import user_cache_path

from talewright.files.atomic import replacing, writing_to

if TYPE_CHECKING:
    pass


def cache_folder() -> Path:
    return Path(os.environ.get("TALEWRIGHT_CACHE") or user_cache_path("talewright", appauthor=False))


def is_cached(model: str) -> bool:
    """Tell whether a model from the hub is ready to run with no download."""
    return converted_path(model).exists()


def converted_path(model: str) -> Path:
    return cache_folder() / "writers" / f"{hashlib.sha256(model.encode()).hexdigest()[:16]}.gguf"


def create_once(target: Path, make: Callable[[Path], None]) -> None:
    """Have one process write a file of the cache, whole or not at all."""
    with writing_to(target.parent):
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(target.with_name("converting.lock")):
            if not target.exists():
                for left_by_a_kill in target.parent.glob(".*.partial"):
                    left_by_a_kill.unlink()
                with replacing(target) as scratch:
                    make(scratch)
