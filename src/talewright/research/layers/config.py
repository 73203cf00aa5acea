"""The sizes of the shared networks. They need no torch, so settings can name them."""

from pydantic import BaseModel, Field, PositiveInt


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
