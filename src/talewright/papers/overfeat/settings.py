"""The settings of `train overfeat`, and of `eval` for its models. They need no torch."""

from collections.abc import Mapping
from typing import ClassVar

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from talewright.research.detection import DEFAULT_TRUNK
from talewright.research.training.learners import Settings
from talewright.runtime.settings import BaseSettings

OWN_TRUNKS = ("fast", "accurate")


class OverfeatSettings(Settings, frozen=True):
    PAPER: ClassVar[Mapping[str, object]] = {
        "trunk": "accurate",
        "narrowing": 1,
        "scales": 6,
        "largest_scale": 4,
        "dropout": 0.5,
        "batch_size": 128,
        "learning_rate": 3e-4,
        "steps": 0,
        "epochs": 90,
        "weight_decay": 1e-5,
        "decay": 0.67,
        "validate_every": 1_000_000,
        "patience": 90,
    }

    trunk: str = DEFAULT_TRUNK
    """A ResNet or a Swin on the hub, or a folder; or "fast" or "accurate", to train from nothing."""
    layer: NonNegativeInt = 0
    """The stage of a pretrained trunk that is read. 0 is the last, or for small things the one before."""
    stages: NonNegativeInt = 2
    """How many stages are fine-tuned, back from that one."""
    narrowing: int = Field(default=8, ge=1, le=96)
    """Each of the paper's layers is this many times narrower."""
    padded: bool = True
    """Whether "fast" and "accurate" pad their 3 x 3 convolutions, as in the paper."""
    scales: NonNegativeInt = 0
    """0 is as many as the sizes of the things call for."""
    largest_scale: float = Field(default=9, ge=1, le=40)
    """In windows. It bounds the time for a picture, and how small a thing can be found."""
    per_class: bool = False
    """A box regressor for each class, where otherwise all share one."""
    networks: PositiveInt = 1
    dropout: float = Field(default=0.1, ge=0, lt=1)
    learning_rate: PositiveFloat = 3e-4
    batch_size: PositiveInt = 8
    steps: NonNegativeInt = 600
    """Of the classifier, and again of the regressor."""
    warmup_steps: NonNegativeInt = 20
    weight_decay: NonNegativeFloat = 0.05
    decay: float = Field(default=0.7, ge=0, le=1)
    validate_every: PositiveInt = 200


class ClassifyingSettings(OverfeatSettings, frozen=True):
    """A picture gives one window here, not hundreds, so the gradient is noisier."""

    learning_rate: PositiveFloat = 7e-5
    batch_size: PositiveInt = 16


class OverfeatChoices(BaseSettings, frozen=True):
    scales: PositiveInt | None = None
    """So many of the model's, evenly chosen."""
    fine_stride: bool = True
    flips: bool | None = None
    """Look at the mirror image too. Unless it is given, only classification does."""
    regression: bool = True
    """Without it, a window's box is the square that a thing would fill."""
    networks: PositiveInt | None = None
    merging: NonNegativeFloat = 0.7
    """Boxes are merged until the least mismatch is more than this."""
