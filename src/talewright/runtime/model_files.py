"""MERGED: write this docstring."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock
from platformdirs import user_cache_path

from talewright.errors import StoryError
from talewright.files.atomic import replacing, writing_to

if TYPE_CHECKING:
    pass


DEFAULT_WRITER = "HuggingFaceTB/SmolLM2-1.7B-Instruct"


def checkpoint_folder(writer: str) -> Path:
    """Return the folder of a model's own weights, as tuning needs them, fetching them if need be."""
    from talewright.runtime.downloads import fetch_checkpoint

    path = _expand_user(writer)
    if is_url(writer) or path.suffix.lower() == ".gguf":
        raise StoryError(
            f"{writer} is a server or a GGUF file, and this needs a model's own weights. "
            "Give the model's name on huggingface.co, or its folder."
        )
    return _require_model_folder(path.resolve()) if os.path.isdir(path) else fetch_checkpoint(writer)  # noqa: PTH112


def display_name(writer: str) -> str:
    path = _expand_user(writer)
    if os.path.isdir(path):  # noqa: PTH112
        return path.resolve().name
    return path.name if os.path.isfile(path) else writer  # noqa: PTH113


def canonical_name(model: str) -> str:
    """Return what finds the model from any working folder: its name on the hub, or its whole path."""
    path = _expand_user(model)
    return str(path.resolve()) if os.path.isdir(path) else model  # noqa: PTH112


def is_url(writer: str) -> bool:
    return writer.lower().startswith(("http://", "https://"))


def _expand_user(writer: str) -> Path:
    return Path(os.path.expanduser(writer))  # noqa: PTH111  Path's own raises for an unknown "~name".


def _require_model_folder(folder: Path) -> Path:
    if not (folder / "config.json").is_file():
        remedy = "Check the path."
        if is_adapter(folder):
            remedy = "It is an adapter: give it as --adapter."
        raise StoryError(f"{folder} has no config.json, so it is not a model. {remedy}")
    return folder


def is_adapter(place: str | Path) -> bool:
    return os.path.isfile(Path(place, "adapter_config.json"))  # noqa: PTH113


def gguf_load_error(path: Path) -> StoryError:
    return StoryError(f"llama.cpp cannot load {path}. Check that it is a whole GGUF file of a chat model.")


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
