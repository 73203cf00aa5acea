"""What loading any transformers model takes: a device, no network, no foreign code, and one message."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError
from torch import nn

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


def whole_model(kind: Any, folder: Path, **options: Any) -> Any:
    """Load a model of that class. transformers would only warn of a missing weight, and make one up."""
    network, report = kind.from_pretrained(
        folder, use_safetensors=True, dtype=torch.float32, output_loading_info=True, **OFFLINE, **options
    )
    if report["missing_keys"]:
        raise ValueError(f"It lacks the weight {min(report['missing_keys'])}.")
    return network


def to_channels_last(network: nn.Module) -> None:
    """Convolutions of small pictures are nearly twice as quick this way on a CPU."""
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d):
            layer.weight.data = layer.weight.data.contiguous(memory_format=torch.channels_last)
