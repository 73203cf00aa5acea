"""The two small pretrained models through which a story is read."""

from contextlib import ExitStack
from typing import Self

from talewright.checking.continuity.expectations import Expectations
from talewright.runtime.meanings import Meanings
from talewright.runtime.scoring import open_scorer

LANGUAGE_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


class Senses:
    """Use it in a `with` block, which frees its memory."""

    def __init__(self) -> None:
        with ExitStack() as models:
            self.meanings = models.enter_context(Meanings())
            self.scorer = models.enter_context(open_scorer(LANGUAGE_MODEL))
            self._models = models.pop_all()
        self.expectations = Expectations(self.scorer)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._models.close()
