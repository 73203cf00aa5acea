"""The config of `Seq2Seq`. It is apart from the network so that settings can extend it without torch."""

from pydantic import BaseModel, Field, PositiveInt


class LSTMConfig(BaseModel, frozen=True, extra="forbid"):
    width: PositiveInt = 128
    layers: PositiveInt = 1
    dropout: float = Field(default=0.2, ge=0, lt=1)
    attention: bool = True
    copies: bool = True
    """Whether the decoder can copy source tokens, as a pointer-generator."""

    @property
    def lstm_config(self) -> "LSTMConfig":
        """These fields alone, from a subclass that also holds training settings."""
        return LSTMConfig(**{name: getattr(self, name) for name in LSTMConfig.model_fields})
