"""Typed settings. Each method extends those of the loop, and lists its paper's values."""

from collections.abc import Mapping
from typing import ClassVar, Self

from pydantic import (
    BaseModel,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
)

from talewright.errors import StoryError
from talewright.research.metrics.splits import HELD_OUT


class Choices(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """What --set can change."""

    PAPER: ClassVar[Mapping[str, object]] = {}

    @classmethod
    def choose(cls, given: Mapping[str, object]) -> Self:
        """Return the laptop's settings, or with preset=paper the paper's, changed as given."""
        changes = dict(given)
        preset = changes.pop("preset", "laptop")
        if preset not in ("laptop", "paper"):
            raise StoryError(f'There is no preset "{preset}". Choose laptop or paper.')
        if unknown := [key for key in changes if key not in cls.model_fields]:
            raise StoryError(
                f'There is no setting "{unknown[0]}". Choose from: preset, {", ".join(cls.model_fields)}.'
            )
        try:
            return cls.model_validate({**(cls.PAPER if preset == "paper" else {}), **changes})
        except ValidationError as error:
            fault = error.errors()[0]
            raise StoryError(
                f'{fault["loc"][0]} cannot be "{fault["input"]}". {fault["msg"]}: mend it in --set.'
            ) from error


class Settings(Choices, frozen=True):
    BETAS: ClassVar[tuple[float, float]] = (0.9, 0.999)
    """Adam's."""

    learning_rate: PositiveFloat = 1e-3
    batch_size: PositiveInt = 32
    """Examples in a step, over all processes together."""
    epochs: PositiveInt = 3
    steps: NonNegativeInt = 0
    """If not 0, the length of the run, in place of `epochs`."""
    warmup_steps: NonNegativeInt = 3
    decay: float = Field(default=0.4, ge=0, le=1)
    """The last share of the run, over which the learning rate falls to nothing."""
    weight_decay: NonNegativeFloat = 0.0
    clip: PositiveFloat = 1.0
    """The longest that a step's gradient may be."""
    validate_every: PositiveInt = 100
    """Steps between validations. Each epoch ends with one too."""
    patience: PositiveInt = 3
    """Stop after this many validations that bring no new best."""
    held_out: float = Field(default=HELD_OUT, ge=0, lt=1)
    """The share of unsplit data that is kept for `eval`."""
