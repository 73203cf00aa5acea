"""What the writer and the scorer both need of llama.cpp's C interface."""

import logging
import os
from pathlib import Path
from typing import Any

import llama_cpp as llama

from talewright.errors import StoryError
from talewright.runtime.engines.base import thread_count, unloadable
from talewright.runtime.engines.huge_pages import ask_for_huge_pages

TOKENS_AT_ONCE = 256


def tokenize(vocabulary: Any, text: str, *, special: bool) -> list[int]:
    """With `special`, the spelling of a token such as the end of a turn is that token."""
    encoded = text.encode("utf-8")
    tokens = (llama.llama_token * (len(encoded) + 2))()
    count = llama.llama_tokenize(vocabulary, encoded, len(encoded), tokens, len(tokens), False, special)
    return tokens[:count]


def load_model(path: Path) -> Any:
    logging.getLogger("llama-cpp-python").setLevel(logging.CRITICAL + 1)
    llama.llama_backend_init()
    settings = llama.llama_model_default_params()
    # llama.cpp rearranges weights for the processor; a mapped file would stay in memory beside that copy.
    settings.load_mode = llama.LLAMA_LOAD_MODE_NONE
    on_progress = llama.llama_progress_callback(_on_progress)
    settings.progress_callback = on_progress
    model = llama.llama_model_load_from_file(os.fsencode(path), settings)
    if not model:
        raise unloadable(path)
    return model


def _on_progress(share: float, _: object) -> bool:
    """The first report comes when the weights have their memory, and before it is touched."""
    if not share:
        ask_for_huge_pages()
    return True


def load_lora(model: Any, path: Path) -> Any:
    """The adapter is freed with its model."""
    lora = llama.llama_adapter_lora_init(model, os.fsencode(path))
    if not lora:
        raise StoryError(f"llama.cpp cannot load the adapter {path}. Delete that file, and try again.")
    return lora


def new_context(model: Any, tokens: int, batch: int, sequences: int) -> Any:
    settings = llama.llama_context_default_params()
    settings.n_ctx = tokens
    settings.n_batch, settings.n_ubatch = batch, TOKENS_AT_ONCE
    settings.n_seq_max = sequences
    settings.kv_unified = True
    settings.n_threads = settings.n_threads_batch = thread_count()
    context = llama.llama_init_from_model(model, settings)
    if not context:
        raise StoryError(
            "There is not enough memory for this model. Close other programs, or try a smaller --writer."
        )
    return context
