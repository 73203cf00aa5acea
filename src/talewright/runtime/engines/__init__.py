"""The text engine: one interface over llama.cpp, transformers and OpenAI-compatible servers."""

from talewright.runtime.engines.base import BATCH, Engine, Request
from talewright.runtime.engines.choice import (
    DEFAULT_WRITER,
    checkpoint_folder,
    is_adapter,
    is_at_hand,
    open_engine,
)

__all__ = [
    "BATCH",
    "DEFAULT_WRITER",
    "Engine",
    "Request",
    "checkpoint_folder",
    "is_adapter",
    "is_at_hand",
    "open_engine",
]
