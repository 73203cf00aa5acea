"""The settings of the cloze methods that are trained."""

from collections.abc import Mapping
from typing import ClassVar

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from talewright.research.training.learners import Settings


class TunedSettings(Settings, frozen=True):
    PAPER: ClassVar[Mapping[str, object]] = {
        "encoder": "google-bert/bert-large-uncased",
        "layers": 0,
        "learning_rate": 2e-5,
        "epochs": 3,
    }

    encoder: str = "cross-encoder/nli-deberta-v3-base"
    layers: NonNegativeInt = 4
    """How many of the top layers are trained. 0 trains the whole model."""
    learning_rate: PositiveFloat = 5e-5
    batch_size: PositiveInt = 16
    epochs: PositiveInt = 1
    warmup_steps: NonNegativeInt = 8
    decay: float = Field(default=0.8, ge=0, le=1)


class DssmSettings(Settings, frozen=True):
    PAPER: ClassVar[Mapping[str, object]] = {"batch_size": 1024, "epochs": 20}

    hidden: PositiveInt = 1000
    width: PositiveInt = 300
    false_endings: PositiveInt = 4
    sharpness: PositiveFloat = 10
    """What cosines are multiplied by before the softmax."""
    learning_rate: PositiveFloat = 5e-4
    batch_size: PositiveInt = 256
    epochs: PositiveInt = 6


class ChainSettings(Settings, frozen=True):
    PAPER: ClassVar[Mapping[str, object]] = {"held_out": 0}

    fewest: PositiveInt = 2
    """Pairs of events that were seen less often than this are dropped."""
