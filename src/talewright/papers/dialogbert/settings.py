"""The settings of the dialogue methods that are trained."""

from collections.abc import Mapping
from typing import ClassVar

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from talewright.research.layers.config import Shape
from talewright.research.training.learners import Settings


class CountSettings(Settings, frozen=True):
    PAPER: ClassVar[Mapping[str, object]] = {"words": 30_000}

    words: PositiveInt = 8000
    """The size of the vocabulary."""


class DialogBertSettings(CountSettings, Shape, frozen=True):
    PAPER: ClassVar[Mapping[str, object]] = {
        **CountSettings.PAPER,
        "width": 256,
        "layers": 6,
        "dropout": 0.1,
        "learning_rate": 5e-5,
        "batch_size": 5,
        "warmup_steps": 5000,
        "validate_every": 2000,
        "epochs": 50,
    }

    mur: NonNegativeFloat = 1
    """The weight of masked utterance regression. At 0 nothing is masked."""
    duor: NonNegativeFloat = 1
    """The weight of order ranking. At 0 nothing is shuffled."""
    shuffled: float = Field(default=0.4, gt=0, lt=1)
    """The share of contexts that are shuffled."""
    learning_rate: PositiveFloat = 2e-3
    batch_size: PositiveInt = 16
    """Dialogues, each of which gives an example for every reply in it."""
    epochs: PositiveInt = 6
    warmup_steps: NonNegativeInt = 100
    weight_decay: NonNegativeFloat = 0.1
    validate_every: PositiveInt = 1000
