"""The text engine: one interface over llama.cpp, transformers and OpenAI-compatible servers."""

import hashlib
import os
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from talewright.errors import StoryError
from talewright.files.atomic import replacing, writing_to
from talewright.runtime.engines.base import BATCH_SIZE, WIDE_BATCH_SIZE, Engine, Request
from talewright.runtime.engines.scoring import Scorer, TextNLL
from talewright.runtime.extras import require_models
from talewright.runtime.model_files import (
    DEFAULT_WRITER,
    _expand_user,
    _require_model_folder,
    cache_folder,
    checkpoint_folder,
    converted_path,
    create_once,
    display_name,
    is_url,
)

if TYPE_CHECKING:
    from talewright.runtime.adapters import Adapter

__all__ = [
    "BATCH_SIZE",
    "Engine",
    "Request",
    "TextNLL",
    "cache_folder",
    "open_engine",
    "replacing",
    "writing_to",
]


# MERGED From what the user gave as `--writer` to a running engine.


Loader = Callable[[], Engine]
"""Loads a model whose files and libraries are all at hand."""


def open_engine(
    writer: str | os.PathLike[str] | None = None,
    served_model: str | None = None,
    meanwhile: Callable[[], object] = lambda: None,
    adapter: str | os.PathLike[str] | None = None,
    *,
    wide: bool = False,
) -> Engine:
    """Start the writer: a model's name on the hub, a model folder, a GGUF file or a server's URL.

    With an adapter and no writer, the writer is the one that the adapter was tuned from.
    Loading a model keeps only one core busy, so `meanwhile` is called while it loads.
    A `wide` engine takes more memory, to write many books side by side.
    """
    start = _prepare(os.fspath(writer or ""), served_model, adapter, wide)
    with ThreadPoolExecutor(1) as loader:
        engine = loader.submit(start)
        meanwhile()
        return engine.result()


def _prepare(
    writer: str, served_model: str | None, place: str | os.PathLike[str] | None, wide: bool
) -> Loader:
    if is_url(writer):
        from talewright.runtime.engines import server

        if place is not None:
            raise StoryError(
                f"The adapter {place} cannot be sent to a server. Load it in the server and name it with "
                "--writer-model, or leave out --writer."
            )
        return partial(
            server.ServerEngine, writer, served_model, server.WIDE_BATCH_SIZE if wide else BATCH_SIZE
        )
    if served_model:
        raise StoryError("--writer-model names a model on a server. Give the server's URL as --writer too.")
    batch_size = WIDE_BATCH_SIZE if wide else BATCH_SIZE
    if place is None:
        return _prepare_local(writer or DEFAULT_WRITER, None, batch_size)
    from talewright.runtime.adapters import read_adapter

    adapter = read_adapter(place)
    writer = writer or adapter.writer(DEFAULT_WRITER)
    adapter.check_base(writer)
    if adapter.kind == "lora":
        return _prepare_local(writer, adapter, batch_size)
    name, whole = display_name(writer), adapter.kind == "full"
    return _prepare_transformers(
        lambda: adapter.folder if whole else checkpoint_folder(writer), name, adapter
    )


def _prepare_local(writer: str, adapter: "Adapter | None", batch_size: int) -> Loader:
    if file := gguf_file(writer):
        return _prepare_llama_cpp(file, display_name(writer), adapter, batch_size)
    return _prepare_transformers(lambda: checkpoint_folder(writer), display_name(writer), adapter)


def gguf_file(writer: str) -> Path | None:
    """Return the model's file for llama.cpp, made if need be, or None if it cannot be converted."""
    path = _expand_user(writer)
    if os.path.isfile(path):  # noqa: PTH113  Path's own raises for a name that is too long.
        return path
    if os.path.isdir(path):  # noqa: PTH112
        return _convert_folder(_require_model_folder(path.resolve()))
    if path.suffix.lower() == ".gguf":
        raise StoryError(f"There is no file {path}. Check the path.")
    return _convert_hub_model(writer)


def _convert_hub_model(model: str) -> Path | None:
    target = converted_path(model)
    if not target.exists():
        from talewright.runtime.downloads import download_folder, fetch

        if not _convert_once(lambda name: fetch(model, name), target):
            return None
        shutil.rmtree(download_folder(model), ignore_errors=True)
    return target


def _convert_folder(folder: Path) -> Path | None:
    versions = sorted((file.name, file.stat().st_mtime_ns) for file in folder.iterdir() if file.is_file())
    target = converted_path(f"{folder} {versions}")
    return target if target.exists() or _convert_once(folder.joinpath, target) else None


def _convert_once(locate: Callable[[str], Path], target: Path) -> bool:
    """Convert the model for llama.cpp, or return False if it is of a kind that cannot be."""
    from talewright.runtime.convert import convert_llama, is_convertible

    if not is_convertible(locate):
        return False
    create_once(target, partial(convert_llama, locate))
    return True


def _prepare_llama_cpp(path: Path, name: str, adapter: "Adapter | None", batch_size: int) -> Loader:
    lora = None
    if adapter:
        from talewright.runtime.convert import convert_adapter

        lora = convert_adapter(adapter, path)
    if find_spec("llama_cpp"):
        from talewright.runtime.engines.native import NativeEngine

        return partial(NativeEngine, path, name, lora, batch_size)
    from talewright.runtime.engines.portable import PortableEngine

    return partial(PortableEngine, path, name, lora, batch_size)


def _prepare_transformers(folder: Callable[[], Path], name: str, adapter: "Adapter | None") -> Loader:
    require_models(
        f"The adapter {adapter.folder}" if adapter else f"{name}, unless you give a GGUF file of it,"
    )
    from talewright.runtime.engines.transformers import TransformersEngine

    return partial(TransformersEngine.load, folder(), name, adapter)


def open_scorer(model: str) -> Scorer:
    """Start a model by its name on the hub, its folder or its GGUF file."""
    if is_url(model):
        raise StoryError(
            "A server cannot be asked how likely a text is. Give a model's name, folder or GGUF file."
        )
    if not (file := gguf_file(model)):
        require_models(f"{model}, unless you give a GGUF file of it,")
        from talewright.runtime.engines.transformers import TransformersScorer

        return TransformersScorer(model)
    if find_spec("llama_cpp"):
        from talewright.runtime.engines.native import NativeScorer

        return NativeScorer(file)
    from talewright.runtime.engines.portable import PortableScorer

    return PortableScorer(file)
