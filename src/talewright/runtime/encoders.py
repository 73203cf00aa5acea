"""Pretrained encoders, which turn a text or a pair of texts into labels or a vector."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import torch
import transformers
from torch import Tensor, nn

from talewright.errors import StoryError
from talewright.runtime.hardware import best_device
from talewright.runtime.model_files import checkpoint_folder
from talewright.runtime.pretrained import OFFLINE, report_load_errors
from talewright.runtime.progress import batches, track

Text = str | tuple[str, str]

_BATCH_SIZE = 24
_MAX_TOKENS = 512


class TextEncoder(nn.Module):
    def __init__(self, network: Any, tokenizer: Any, name: str, missing_keys: set[str]) -> None:
        super().__init__()
        self.network, self.tokenizer, self.name = network, tokenizer, name
        self.missing_keys = missing_keys
        """The weights that its files lack, as when a plain encoder is given a head."""

    @classmethod
    def load(cls, name: str, *, head: bool) -> Self:
        folder = checkpoint_folder(name)
        maker = transformers.AutoModelForSequenceClassification if head else transformers.AutoModel
        with report_load_errors(
            name, "a text encoder", "Choose a model such as BERT, with safetensors weights."
        ):
            # What comes last in a story matters most to what follows it.
            tokenizer = transformers.AutoTokenizer.from_pretrained(
                folder, truncation_side="left", split_special_tokens=True, **OFFLINE
            )
            if tokenizer.pad_token_id is None:
                raise ValueError("Its tokeniser is missing, or cannot pad.")
            network, report = maker.from_pretrained(
                folder, use_safetensors=True, dtype=torch.float32, output_loading_info=True, **OFFLINE
            )
        return cls(network, tokenizer, name, set(report["missing_keys"])).to(best_device())

    def label_index(self, name: str) -> int | None:
        """Return the place in the logits of the label that starts so."""
        labels = self.network.config.id2label
        return next((int(place) for place in labels if labels[place].lower().startswith(name)), None)

    def require_label(self, name: str) -> int:
        if (place := self.label_index(name)) is None or self.missing_keys:
            raise StoryError(f'{self.name} was not trained to give the label "{name}". Choose one that was.')
        return place

    def forward(self, texts: Sequence[Text]) -> Tensor:
        """Return logits, [texts, labels]."""
        logits: Tensor = self.network(**self._inputs(texts)).logits
        return logits

    def embed(self, texts: Sequence[Text]) -> Tensor:
        """Return the mean of each text's last states, [texts, width]."""
        inputs = self._inputs(texts)
        mask = inputs["attention_mask"][..., None]
        means: Tensor = (self.network(**inputs).last_hidden_state * mask).sum(1) / mask.sum(1)
        return means

    def _inputs(self, texts: Sequence[Text]) -> Any:
        room = min(self.tokenizer.model_max_length, _MAX_TOKENS)
        inputs = self.tokenizer(
            list(texts), padding=True, truncation=True, max_length=room, return_tensors="pt"
        )
        return inputs.to(self.network.device)


@torch.inference_mode()
def encode_batched(encode: Callable[[Sequence[Text]], Tensor], texts: Sequence[Text]) -> Tensor:
    """Encode each different text once, with those of like length together so that little is padding."""
    distinct = sorted(dict.fromkeys(texts), key=lambda text: len("".join(text)))
    rows: dict[Text, Tensor] = {}
    for batch in track("Reading", batches(distinct, _BATCH_SIZE)):
        rows.update(zip(batch, encode(batch).cpu(), strict=True))
    return torch.stack([rows[text] for text in texts])
