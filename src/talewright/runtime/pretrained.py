"""Loading pretrained transformers models strictly and offline, and a wrapper for text encoders."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import torch
import transformers
from safetensors import SafetensorError
from torch import Tensor, nn

from talewright.errors import StoryError
from talewright.runtime.hardware import best_device
from talewright.runtime.model_files import checkpoint_folder
from talewright.runtime.progress import batches, track

OFFLINE: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}


@contextmanager
def report_load_errors(name: str, kind: str, remedy: str) -> Iterator[None]:
    """Silence transformers' logging, and turn a failure to load into a `StoryError`."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise StoryError(
            f"{name} cannot be loaded as {kind}: {str(error).splitlines()[0][:200]} {remedy}"
        ) from error


def load_strict(
    model_class: Any,
    folder: Path,
    *,
    dtype: Any = torch.float32,
    allow_unexpected: bool = True,
    **options: Any,
) -> Any:
    """Load a model, refusing missing weights, which transformers would initialise randomly with a warning.

    Unexpected weights are allowed by default, since published models often have some.
    """
    network, report = model_class.from_pretrained(
        folder, use_safetensors=True, dtype=dtype, output_loading_info=True, **OFFLINE, **options
    )
    if report["missing_keys"]:
        raise ValueError(f"It lacks the weight {min(report['missing_keys'])}.")
    if report["unexpected_keys"] and not allow_unexpected:
        raise ValueError(f"It has no place for the weight {min(report['unexpected_keys'])}.")
    return network


def to_channels_last(network: nn.Module) -> None:
    """Store convolution weights channels-last, which is nearly twice as fast for small images on a CPU."""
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
    """Map a ResNet's keys from timm's names to transformers', because timm itself needs torchvision."""
    parts = {"downsample.0": "shortcut.convolution", "downsample.1": "shortcut.normalization"}
    for index in range(3):
        parts |= {
            f"conv{index + 1}": f"layer.{index}.convolution",
            f"bn{index + 1}": f"layer.{index}.normalization",
        }
    return {
        rf"{old}conv1\.": f"{new}embedder.embedder.convolution.",
        rf"{old}bn1\.": f"{new}embedder.embedder.normalization.",
    } | {
        rf"{old}layer{stage + 1}\.(\d+)\.{theirs}\.": rf"{new}encoder.stages.{stage}.layers.\1.{ours}."
        for stage in range(4)
        for theirs, ours in parts.items()
    }


Text = str | tuple[str, str]

_BATCH_SIZE = 24
_MAX_TOKENS = 512


class TextEncoder(nn.Module):
    """A model such as BERT with its tokeniser, which classifies or embeds a text or a pair of texts."""

    def __init__(self, network: Any, tokenizer: Any, name: str, missing_keys: set[str]) -> None:
        super().__init__()
        self.network, self.tokenizer, self.name = network, tokenizer, name
        self.missing_keys = missing_keys
        """The randomly initialised weights, as when a plain encoder is given a classification head."""

    @classmethod
    def load(cls, name: str, *, head: bool) -> Self:
        folder = checkpoint_folder(name)
        model_class = transformers.AutoModelForSequenceClassification if head else transformers.AutoModel
        remedy = "Choose a model such as BERT, with safetensors weights."
        with report_load_errors(name, "a text encoder", remedy):
            # Truncate on the left: the end of a story matters most to what follows it.
            tokenizer = transformers.AutoTokenizer.from_pretrained(
                folder, truncation_side="left", split_special_tokens=True, **OFFLINE
            )
            if tokenizer.pad_token_id is None:
                raise ValueError("Its tokeniser is missing, or cannot pad.")
            network, report = model_class.from_pretrained(
                folder, use_safetensors=True, dtype=torch.float32, output_loading_info=True, **OFFLINE
            )
        return cls(network, tokenizer, name, set(report["missing_keys"])).to(best_device())

    def label_index(self, name: str) -> int | None:
        """Return the index of the first label that starts with `name`."""
        labels = self.network.config.id2label
        return next((int(index) for index in labels if labels[index].lower().startswith(name)), None)

    def require_label(self, name: str) -> int:
        if (index := self.label_index(name)) is None or self.missing_keys:
            raise StoryError(f'{self.name} was not trained to give the label "{name}". Choose one that was.')
        return index

    def forward(self, texts: Sequence[Text]) -> Tensor:
        """Return logits: (texts, labels)."""
        logits: Tensor = self.network(**self._inputs(texts)).logits
        return logits

    def embed(self, texts: Sequence[Text]) -> Tensor:
        """Return the mean-pooled last hidden states: (texts, hidden)."""
        inputs = self._inputs(texts)
        mask = inputs["attention_mask"][..., None]
        means: Tensor = (self.network(**inputs).last_hidden_state * mask).sum(1) / mask.sum(1)
        return means

    def _inputs(self, texts: Sequence[Text]) -> Any:
        limit = min(self.tokenizer.model_max_length, _MAX_TOKENS)
        inputs = self.tokenizer(
            list(texts), padding=True, truncation=True, max_length=limit, return_tensors="pt"
        )
        return inputs.to(self.network.device)


@torch.inference_mode()
def encode_batched(encode: Callable[[Sequence[Text]], Tensor], texts: Sequence[Text]) -> Tensor:
    """Apply `encode` once to each distinct text, in batches sorted by length to minimise padding."""
    distinct = sorted(dict.fromkeys(texts), key=lambda text: len("".join(text)))
    rows: dict[Text, Tensor] = {}
    for batch in track("Reading", batches(distinct, _BATCH_SIZE)):
        rows.update(zip(batch, encode(batch).cpu(), strict=True))
    return torch.stack([rows[text] for text in texts])
