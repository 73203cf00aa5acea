"""Swin's sizes and ablations, and the settings of `train swin`. They need no torch."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

from pydantic import (
    BaseModel,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from talewright.research.training.learners import Settings

DEFAULT_SWIN = "microsoft/swin-tiny-patch4-window7-224"


class Ablations(BaseModel, frozen=True, extra="forbid"):
    attention: Literal["window", "global"] = "window"
    shift: bool = True
    positions: Literal["relative", "absolute", "both", "none"] = "relative"

    @model_validator(mode="before")
    @classmethod
    def _global_attention_is_as_in_vit(cls, given: Any) -> Any:
        is_global = isinstance(given, dict) and given.get("attention") == "global"
        return {"positions": "absolute"} | given if is_global else given

    @field_validator("positions")
    @classmethod
    def _needs_windows(cls, positions: str, others: ValidationInfo) -> str:
        if others.data.get("attention") == "global" and positions in ("relative", "both"):
            raise ValueError("Global attention takes absolute or none")
        return positions

    @property
    def ablations(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in Ablations.model_fields}


class SwinShape(Ablations, frozen=True):
    width: PositiveInt = 96
    """Of the first stage. Each later one doubles it."""
    depths: tuple[PositiveInt, ...] = Field(default=(2, 2, 6, 2), min_length=1)
    heads: tuple[PositiveInt, ...] = (3, 6, 12, 24)
    patch: PositiveInt = 4
    window: PositiveInt = 7
    side: PositiveInt = 224
    """Of the pictures that it learnt from. It takes any size."""
    widening: PositiveFloat = 4
    epsilon: PositiveFloat = 1e-5
    drop_path: float = Field(default=0, ge=0, lt=1)
    """The chance that the last block is skipped in training. It rises from nothing at the first."""

    @model_validator(mode="after")
    def _heads_share_each_width(self) -> Self:
        if any(width % heads for width, heads in zip(self.widths, self.heads, strict=True)):
            raise ValueError("Each stage's heads must divide its width")
        return self

    @property
    def widths(self) -> list[int]:
        return [self.width * 2**stage for stage in range(len(self.depths))]

    def changed(self, **changes: Any) -> "SwinShape":
        return SwinShape.model_validate(self.model_dump() | changes)


SIZES: Mapping[str, SwinShape] = {
    # Not the paper's: small enough to train from nothing on a laptop.
    "micro": SwinShape(width=32, depths=(2, 2, 2, 2), heads=(1, 2, 4, 8), window=4),
    "tiny": SwinShape(),
    "small": SwinShape(depths=(2, 2, 18, 2)),
    "base": SwinShape(width=128, depths=(2, 2, 18, 2), heads=(4, 8, 16, 32)),
    "large": SwinShape(width=192, depths=(2, 2, 18, 2), heads=(6, 12, 24, 48)),
}


class SwinSettings(Settings, Ablations, frozen=True):
    PAPER: ClassVar[Mapping[str, object]] = {
        "start": "tiny",
        "epochs": 300,
        "batch_size": 1024,
        "learning_rate": 1e-3,
        "warmup_steps": 25_000,
        "decay": 0.93,
        "drop_path": 0.2,
        "clip": 5,
        "validate_every": 1_000_000,
        "patience": 300,
    }

    start: str = DEFAULT_SWIN
    """A pretrained Swin, or the name of a size to train from nothing."""
    stages: NonNegativeInt = 1
    """How many of a pretrained model's last stages are tuned."""
    side: NonNegativeInt = 0
    """Pictures are scaled to a square of this side, or if it is 0 to the model's own."""
    drop_path: float = Field(default=0.1, ge=0, lt=1)
    smoothing: float = Field(default=0.1, ge=0, lt=1)
    learning_rate: PositiveFloat = 4e-4
    batch_size: PositiveInt = 16
    epochs: PositiveInt = 6
    weight_decay: NonNegativeFloat = 0.05
    decay: float = Field(default=0.7, ge=0, le=1)
