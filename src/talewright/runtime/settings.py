"""MERGED: write this docstring."""

from collections.abc import Mapping
from typing import ClassVar, Self

from pydantic import (
    BaseModel,
    ValidationError,
)

from talewright.errors import StoryError


class BaseSettings(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """What --set can change."""

    PAPER: ClassVar[Mapping[str, object]] = {}

    @classmethod
    def from_overrides(cls, given: Mapping[str, object]) -> Self:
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
