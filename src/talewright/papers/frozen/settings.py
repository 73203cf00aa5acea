"""The settings of Frozen and its baselines."""

from collections.abc import Mapping
from typing import ClassVar

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from talewright.papers.swin.settings import DEFAULT_SWIN
from talewright.research.training.learners import Settings

NF_RESNETS = {"nf-resnet-50": ((3, 4, 6, 3), 64), "nf-resnet-14": ((1, 1, 1, 1), 16)}
"""The blocks of each stage, and the width of the stem. The small one is not the paper's."""


class FrozenSettings(Settings, frozen=True):
    BETAS: ClassVar[tuple[float, float]] = (0.9, 0.95)
    PAPER: ClassVar[Mapping[str, object]] = {
        "encoder": "nf-resnet-50",
        "tokens": 2,
        "batch_size": 128,
        "warmup_steps": 0,
        "decay": 0,
        "dropout": 0,
        "epochs": 20,
        "validate_every": 5000,
    }

    writer: str = "HuggingFaceTB/SmolLM2-135M-Instruct"
    encoder: str = DEFAULT_SWIN
    """A pretrained model, which stays as it is, or one of NF_RESNETS, which is trained from nothing."""
    side: int = Field(default=224, ge=32)
    """Of the pictures that a ResNet sees."""
    tokens: PositiveInt = 4
    dropout: float = Field(default=0.1, ge=0, lt=1)
    learning_rate: PositiveFloat = 3e-4
    batch_size: PositiveInt = 16
    warmup_steps: NonNegativeInt = 10
    decay: float = Field(default=0.7, ge=0, le=1)
    validate_every: PositiveInt = 300


class ScratchSettings(FrozenSettings, frozen=True):
    """Of the baseline in which nothing is pretrained."""

    PAPER: ClassVar[Mapping[str, object]] = {**FrozenSettings.PAPER, "side": 224}

    encoder: str = "nf-resnet-14"
    side: int = Field(default=96, ge=32)
