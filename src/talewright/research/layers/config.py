"""The sizes of the shared networks. They need no torch, so settings can name them."""

from pydantic import BaseModel, Field, PositiveInt, ValidationInfo, field_validator


class Shape(BaseModel, frozen=True, extra="forbid"):
    """Of a hierarchical Transformer."""

    width: PositiveInt = 128
    heads: int = Field(default=2, gt=0, validate_default=True)
    layers: PositiveInt = 2
    """In each of its stacks."""
    dropout: float = Field(default=0, ge=0, lt=1)
    tokens: PositiveInt = 30
    """An utterance is cut after this many."""
    utterances: PositiveInt = 7
    """The most in a context."""

    @field_validator("heads")
    @classmethod
    def _shares_the_width(cls, heads: int, others: ValidationInfo) -> int:
        if others.data.get("width", heads) % heads:
            raise ValueError("It must divide the width")
        return heads

    @property
    def shape(self) -> "Shape":
        """These sizes alone, out of any settings that extend them."""
        return Shape(**{name: getattr(self, name) for name in Shape.model_fields})


class Config(BaseModel, frozen=True, extra="forbid"):
    """All that rebuilds such a model but for its weights."""

    shape: Shape
    words: tuple[str, ...]


class LSTMConfig(BaseModel, frozen=True, extra="forbid"):
    width: PositiveInt = 128
    layers: PositiveInt = 1
    dropout: float = Field(default=0.2, ge=0, lt=1)
    attention: bool = True
    copies: bool = True
    """Whether a token may be copied from where the attention is."""

    @property
    def lstm_config(self) -> "LSTMConfig":
        """These sizes alone, out of any settings that extend them."""
        return LSTMConfig(**{name: getattr(self, name) for name in LSTMConfig.model_fields})
