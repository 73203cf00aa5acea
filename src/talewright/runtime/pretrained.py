"""What loading any transformers model takes: a device, no network, no foreign code, and one message."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers
from safetensors import SafetensorError

from talewright.errors import StoryError

OFFLINE: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


@contextmanager
def loading(name: str, kind: str, remedy: str) -> Iterator[None]:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise StoryError(
            f"{name} cannot be loaded as {kind}: {str(error).splitlines()[0][:200]} {remedy}"
        ) from error
