"""From what the user gave as `--writer` to a running engine."""

import hashlib
import os
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from filelock import FileLock

from talewright.errors import StoryError
from talewright.files.atomic import replacing, writing_to
from talewright.runtime.cache import cache_folder
from talewright.runtime.engines.base import Engine

DEFAULT_WRITER = "HuggingFaceTB/SmolLM2-1.7B-Instruct"

Start = Callable[[], Engine]
"""Loads a model whose files and libraries are all at hand."""


def open_engine(
    writer: str | os.PathLike[str] | None = None,
    served_model: str | None = None,
    meanwhile: Callable[[], object] = lambda: None,
) -> Engine:
    """Start the writer: a model's name on the hub, a model folder, a GGUF file or a server's URL.

    Loading a model keeps only one core busy, so `meanwhile` is called while it loads.
    """
    start = _starter(os.fspath(writer or DEFAULT_WRITER), served_model)
    with ThreadPoolExecutor(1) as loader:
        engine = loader.submit(start)
        meanwhile()
        return engine.result()


def _starter(writer: str, served_model: str | None) -> Start:
    if writer.lower().startswith(("http://", "https://")):
        from talewright.runtime.engines.server import ServerEngine

        return partial(ServerEngine, writer, served_model)
    if served_model:
        raise StoryError("--writer-model names a model on a server. Give the server's URL as --writer too.")
    path = Path(os.path.expanduser(writer))  # noqa: PTH111  Path's own raises for an unknown "~name".
    if os.path.isfile(path):  # noqa: PTH113  Path's own raises for a name that is too long.
        return _on_llama_cpp(path, path.name)
    if os.path.isdir(path):  # noqa: PTH112
        return _from_folder(path.resolve())
    if path.suffix.lower() == ".gguf":
        raise StoryError(f"There is no file {path}. Check the path given as --writer.")
    return _from_hub(writer)


def is_at_hand(model: str) -> bool:
    """Tell whether a model from the hub is ready to run with no download."""
    return converted_path(model).exists()


def converted_path(model: str) -> Path:
    return cache_folder() / "writers" / f"{hashlib.sha256(model.encode()).hexdigest()[:16]}.gguf"


def _from_hub(model: str) -> Start:
    target = converted_path(model)
    if not target.exists():
        from talewright.runtime.downloads import download_folder, fetch, fetch_checkpoint

        if not _convert_once(lambda name: fetch(model, name), target):
            return _on_transformers(lambda: fetch_checkpoint(model), model)
        shutil.rmtree(download_folder(model), ignore_errors=True)
    return _on_llama_cpp(target, model)


def _from_folder(folder: Path) -> Start:
    if not (folder / "config.json").is_file():
        raise StoryError(
            f"{folder} has no config.json, so it is not a model. Check the path given as --writer."
        )
    versions = sorted((file.name, file.stat().st_mtime_ns) for file in folder.iterdir() if file.is_file())
    target = converted_path(f"{folder} {versions}")
    if target.exists() or _convert_once(folder.joinpath, target):
        return _on_llama_cpp(target, folder.name)
    return _on_transformers(lambda: folder, folder.name)


def _convert_once(locate: Callable[[str], Path], target: Path) -> bool:
    """Convert the model for llama.cpp, or return False if it is of a kind that cannot be."""
    from talewright.runtime.convert import convert, is_convertible

    if not is_convertible(locate):
        return False
    with writing_to(target.parent):
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(target.with_name("converting.lock")):
            if not target.exists():
                for left_by_a_kill in target.parent.glob(".*.partial"):
                    left_by_a_kill.unlink()
                with replacing(target) as scratch:
                    convert(locate, scratch)
    return True


def _on_llama_cpp(path: Path, name: str) -> Start:
    if find_spec("llama_cpp"):
        from talewright.runtime.engines.native import NativeEngine

        return partial(NativeEngine, path, name)
    from talewright.runtime.engines.portable import PortableEngine

    return partial(PortableEngine, path, name)


def _on_transformers(folder: Callable[[], Path], name: str) -> Start:
    if not (find_spec("torch") and find_spec("transformers")):
        raise StoryError(
            f"{name} runs only on transformers, which the plain install leaves out. Give --writer a GGUF "
            'file of the model, or run this in the Talewright folder: pip install ".[models]"'
        )
    from talewright.runtime.engines.transformers import TransformersEngine

    return partial(TransformersEngine, folder(), name)
