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


@contextmanager
def report_load_errors(name: str, kind: str, remedy: str) -> Iterator[None]:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise StoryError(
            f"{name} cannot be loaded as {kind}: {str(error).splitlines()[0][:200]} {remedy}"
        ) from error


def load_strict(kind: Any, folder: Path, **options: Any) -> Any:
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


_BASIC: dict[str, Any] = {"layer_type": "basic", "hidden_sizes": [64, 128, 256, 512]}

TIMM_RESNET_CONFIGS: dict[str, dict[str, Any]] = {
    "resnet18": {"depths": [2, 2, 2, 2], **_BASIC},
    "resnet34": {"depths": [3, 4, 6, 3], **_BASIC},
    "resnet50": {"depths": [3, 4, 6, 3]},
    "resnet101": {"depths": [3, 4, 23, 3]},
}


def timm_key_mapping(old: str = "^", new: str = "") -> dict[str, str]:
    """Map a ResNet's weights from timm's names to transformers' own, as timm itself needs torchvision."""
    parts = {"downsample.0": "shortcut.convolution", "downsample.1": "shortcut.normalization"}
    for at in range(3):
        parts |= {f"conv{at + 1}": f"layer.{at}.convolution", f"bn{at + 1}": f"layer.{at}.normalization"}
    return {
        rf"{old}conv1\.": f"{new}embedder.embedder.convolution.",
        rf"{old}bn1\.": f"{new}embedder.embedder.normalization.",
    } | {
        rf"{old}layer{stage + 1}\.(\d+)\.{theirs}\.": rf"{new}encoder.stages.{stage}.layers.\1.{ours}."
        for stage in range(4)
        for theirs, ours in parts.items()
    }
