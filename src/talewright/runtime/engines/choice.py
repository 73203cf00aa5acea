"""From what the user gave as `--writer` to a running engine."""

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
from talewright.runtime.cache import cache_folder
from talewright.runtime.engines.base import BATCH, WIDE_BATCH, Engine
from talewright.runtime.extras import require_models

if TYPE_CHECKING:
    from talewright.runtime.adapters.saved import Adapter

DEFAULT_WRITER = "HuggingFaceTB/SmolLM2-1.7B-Instruct"

Start = Callable[[], Engine]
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
    start = _starter(os.fspath(writer or ""), served_model, adapter, wide)
    with ThreadPoolExecutor(1) as loader:
        engine = loader.submit(start)
        meanwhile()
        return engine.result()


def checkpoint_folder(writer: str) -> Path:
    """Return the folder of a model's own weights, as tuning needs them, fetching them if need be."""
    from talewright.runtime.downloads import fetch_checkpoint

    path = _expanded(writer)
    if is_url(writer) or path.suffix.lower() == ".gguf":
        raise StoryError(
            f"{writer} is a server or a GGUF file, and this needs a model's own weights. "
            "Give the model's name on huggingface.co, or its folder."
        )
    return _checked(path.resolve()) if os.path.isdir(path) else fetch_checkpoint(writer)  # noqa: PTH112


def _starter(
    writer: str, served_model: str | None, place: str | os.PathLike[str] | None, wide: bool
) -> Start:
    if is_url(writer):
        from talewright.runtime.engines import server

        if place is not None:
            raise StoryError(
                f"The adapter {place} cannot be sent to a server. Load it in the server and name it with "
                "--writer-model, or leave out --writer."
            )
        return partial(server.ServerEngine, writer, served_model, server.WIDE_BATCH if wide else BATCH)
    if served_model:
        raise StoryError("--writer-model names a model on a server. Give the server's URL as --writer too.")
    width = WIDE_BATCH if wide else BATCH
    if place is None:
        return _local(writer or DEFAULT_WRITER, None, width)
    from talewright.runtime.adapters.saved import read_adapter

    adapter = read_adapter(place)
    writer = writer or adapter.writer(DEFAULT_WRITER)
    adapter.check_base(writer)
    if adapter.kind == "lora":
        return _local(writer, adapter, width)
    name, whole = short_name(writer), adapter.kind == "full"
    return _on_transformers(lambda: adapter.folder if whole else checkpoint_folder(writer), name, adapter)


def _local(writer: str, adapter: "Adapter | None", width: int) -> Start:
    if file := gguf_file(writer):
        return _on_llama_cpp(file, short_name(writer), adapter, width)
    return _on_transformers(lambda: checkpoint_folder(writer), short_name(writer), adapter)


def gguf_file(writer: str) -> Path | None:
    """Return the model's file for llama.cpp, made if need be, or None if it cannot be converted."""
    path = _expanded(writer)
    if os.path.isfile(path):  # noqa: PTH113  Path's own raises for a name that is too long.
        return path
    if os.path.isdir(path):  # noqa: PTH112
        return _from_folder(_checked(path.resolve()))
    if path.suffix.lower() == ".gguf":
        raise StoryError(f"There is no file {path}. Check the path.")
    return _from_hub(writer)


def short_name(writer: str) -> str:
    path = _expanded(writer)
    if os.path.isdir(path):  # noqa: PTH112
        return path.resolve().name
    return path.name if os.path.isfile(path) else writer  # noqa: PTH113


def lasting_name(model: str) -> str:
    """Return what finds the model from any working folder: its name on the hub, or its whole path."""
    path = _expanded(model)
    return str(path.resolve()) if os.path.isdir(path) else model  # noqa: PTH112


def is_url(writer: str) -> bool:
    return writer.lower().startswith(("http://", "https://"))


def _expanded(writer: str) -> Path:
    return Path(os.path.expanduser(writer))  # noqa: PTH111  Path's own raises for an unknown "~name".


def _checked(folder: Path) -> Path:
    if not (folder / "config.json").is_file():
        remedy = "Check the path."
        if is_adapter(folder):
            remedy = "It is an adapter: give it as --adapter."
        raise StoryError(f"{folder} has no config.json, so it is not a model. {remedy}")
    return folder


def is_adapter(place: str | Path) -> bool:
    return os.path.isfile(Path(place, "adapter_config.json"))  # noqa: PTH113


def is_at_hand(model: str) -> bool:
    """Tell whether a model from the hub is ready to run with no download."""
    return converted_path(model).exists()


def converted_path(model: str) -> Path:
    return cache_folder() / "writers" / f"{hashlib.sha256(model.encode()).hexdigest()[:16]}.gguf"


def _from_hub(model: str) -> Path | None:
    target = converted_path(model)
    if not target.exists():
        from talewright.runtime.downloads import download_folder, fetch

        if not _convert_once(lambda name: fetch(model, name), target):
            return None
        shutil.rmtree(download_folder(model), ignore_errors=True)
    return target


def _from_folder(folder: Path) -> Path | None:
    versions = sorted((file.name, file.stat().st_mtime_ns) for file in folder.iterdir() if file.is_file())
    target = converted_path(f"{folder} {versions}")
    return target if target.exists() or _convert_once(folder.joinpath, target) else None


def _convert_once(locate: Callable[[str], Path], target: Path) -> bool:
    """Convert the model for llama.cpp, or return False if it is of a kind that cannot be."""
    from talewright.runtime.convert import convert, is_convertible

    if not is_convertible(locate):
        return False
    make_once(target, partial(convert, locate))
    return True


def make_once(target: Path, make: Callable[[Path], None]) -> None:
    """Have one process write a file of the cache, whole or not at all."""
    with writing_to(target.parent):
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(target.with_name("converting.lock")):
            if not target.exists():
                for left_by_a_kill in target.parent.glob(".*.partial"):
                    left_by_a_kill.unlink()
                with replacing(target) as scratch:
                    make(scratch)


def _on_llama_cpp(path: Path, name: str, adapter: "Adapter | None", width: int) -> Start:
    lora = None
    if adapter:
        from talewright.runtime.adapters.for_llama import converted_adapter

        lora = converted_adapter(adapter, path)
    if find_spec("llama_cpp"):
        from talewright.runtime.engines.native import NativeEngine

        return partial(NativeEngine, path, name, lora, width)
    from talewright.runtime.engines.portable import PortableEngine

    return partial(PortableEngine, path, name, lora, width)


def _on_transformers(folder: Callable[[], Path], name: str, adapter: "Adapter | None") -> Start:
    require_models(
        f"The adapter {adapter.folder}" if adapter else f"{name}, unless you give a GGUF file of it,"
    )
    from talewright.runtime.engines.transformers import TransformersEngine

    return partial(TransformersEngine.load, folder(), name, adapter)
