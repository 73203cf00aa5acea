"""The settings of `train rcnn`, and of `eval detect` for its models. They need no torch."""

from collections.abc import Mapping
from typing import ClassVar, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from talewright.research.detection import DEFAULT_TRUNK
from talewright.research.training.learners import Settings
from talewright.runtime.settings import BaseSettings

Layer = Literal["lower", "upper", "mean"]
"""The trunk's last stage but one, and its last, each as a grid of cells; or the mean of the last."""


class RcnnSettings(Settings, frozen=True):
    PAPER: ClassVar[Mapping[str, object]] = {
        "regions": 2000,
        "search_size": 430,
        "shape_prior": False,
        "side": 227,
        "stages": 4,
        "positive_share": 0.25,
        "steps": 70_000,
        "validate_every": 2000,
        "svm_regions": 0,
        "samples": 32,
        "ridge": 1000,
    }

    trunk: str = DEFAULT_TRUNK
    """A ResNet or a Swin on the hub, or a folder."""
    regions: PositiveInt = 300
    search_size: int = Field(default=280, ge=32)
    """A larger picture is shrunk for selective search, to the area of a square of this side."""
    shape_prior: bool = True
    """Prefer the regions whose size and shape are those of things in the training pictures."""
    side: int = Field(default=96, ge=32)
    """Of a warped region, with its context."""
    context: float = Field(default=16 / 227, ge=0, lt=0.4)
    """The share of that side which lies beyond the region, at each edge."""
    stages: NonNegativeInt = 2
    """How many of the trunk's last stages are fine-tuned."""
    samples: int = Field(default=16, ge=2)
    """Regions from each picture of a batch."""
    positive_share: float = Field(default=0.5, gt=0, lt=1)
    layer: Layer | Literal["all"] = "upper"
    """What the SVMs read. With "all", `eval` can choose."""
    svm_regions: NonNegativeInt = 30_000
    """The most regions, over all pictures, that the SVMs and box regression learn from. 0 is all."""
    svm_cost: PositiveFloat = 0.001
    ridge: PositiveFloat = 100
    learning_rate: PositiveFloat = 2e-4
    batch_size: PositiveInt = 4
    steps: NonNegativeInt = 800
    warmup_steps: NonNegativeInt = 20
    weight_decay: NonNegativeFloat = 0.05
    decay: float = Field(default=0.7, ge=0, le=1)
    validate_every: PositiveInt = 200


class RcnnChoices(BaseSettings, frozen=True):
    layer: Layer | None = None
    svms: bool = True
    """Without them, the softmax of fine-tuning gives the scores."""
    regression: bool = True
    regions: PositiveInt | None = None
    suppression: float = Field(default=0.3, ge=0, le=1)
    unit: NonNegativeInt | None = None
    """The one whose top regions --plots shows."""
