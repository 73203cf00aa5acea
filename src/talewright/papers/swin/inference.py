"""Swin as an image classifier, a feature encoder and a detector's backbone."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import torch
from torch import Tensor, nn

from talewright.papers.swin.config import DEFAULT_SWIN, LEARNERS, ClassifierConfig
from talewright.papers.swin.hub import read_pretrained
from talewright.papers.swin.model import Swin
from talewright.papers.swin.quantisation import QuantisedSwin
from talewright.runtime.checkpoints import has_checkpoint
from talewright.runtime.hardware import best_device
from talewright.runtime.pixels import resize_square, to_pixel_values
from talewright.runtime.progress import batches, track
from talewright.vision.methods import refuse_settings
from talewright.vision.pictures import Picture

_BATCH_SIZE = 16


class SwinClassifier(nn.Module):
    """The network with the names of its classes."""

    def __init__(self, config: ClassifierConfig, network: Swin) -> None:
        super().__init__()
        self.config, self.network, self.labels = config, network, config.labels

    def predict_proba(self, pictures: Sequence[Picture]) -> Tensor:
        """Return (pictures, labels) probabilities."""
        side, logits = self.network.image_size, []
        for batch in track("Labelling", batches(pictures, _BATCH_SIZE)):
            images = [resize_square(picture.load(2 * side), side) for picture in batch]
            logits.append(self._quantised(to_pixel_values(images)))
        return torch.cat(logits).softmax(1)

    @cached_property
    def _quantised(self) -> QuantisedSwin:
        return QuantisedSwin(self.network)


def load_classifier(model: str | None, settings: Mapping[str, object]) -> SwinClassifier:
    """Load a folder from `train swin`, or a model in transformers' format. None is Swin-T."""
    refuse_settings("swin", settings)
    if model is not None and has_checkpoint(Path(model)):
        trained: SwinClassifier = LEARNERS[0].load(Path(model))
        return trained
    name = model or DEFAULT_SWIN
    pretrained = read_pretrained(name, needs_classes=True)
    config = ClassifierConfig(pretrained=name, network=pretrained.config, labels=pretrained.labels)
    return SwinClassifier(config, pretrained.build()).to(best_device()).eval()


def load_backbone(model: str) -> Swin:
    return load_classifier(model, {}).network


def load_encoder(name: str) -> Swin:
    """Load a model in transformers' format, which need not have a classification head."""
    return read_pretrained(name).build().to(best_device())
