"""What Illustrator and Writer share: reading a window, and being trained on one."""

import random
from abc import abstractmethod
from collections.abc import Sequence

import torch
from torch import Tensor

from talewright.draw.aesop.encoder import Memory, StoryEncoder
from talewright.draw.aesop.numbering import Numbering, Seen
from talewright.draw.aesop.panels import GAP_PLACES, Window, window_at
from talewright.draw.aesop.pixels import Pixels
from talewright.draw.aesop.settings import Description
from talewright.runtime.batches import batches
from talewright.runtime.training.objective import Objective

AT_ONCE = 64


class PanelNetwork(Objective[Window]):
    def __init__(self, description: Description) -> None:
        super().__init__()
        self.description, self.numbering = description, Numbering(description)
        self.encoder = StoryEncoder(self.numbering)
        self.pixels = Pixels(description.shape.trunk) if description.design == "pixel" else None
        self.page_words: int | None = None
        """Set for training only."""

    @abstractmethod
    def losses(self, windows: Sequence[Window]) -> Tensor:
        """Return the loss of each window's gap."""

    def forward(self, examples: Sequence[Window]) -> Tensor:
        if self.training:
            chance = random.Random(int(torch.randint(2**31, ())))
            examples = [window_at(each.board, each.gap, chance.choice(GAP_PLACES)) for each in examples]
        return self.losses(examples).sum()

    @torch.inference_mode()
    def misfits(self, windows: Sequence[Window]) -> list[float]:
        return [loss for batch in batches(windows, AT_ONCE) for loss in self.losses(batch).tolist()]

    def read(self, windows: Sequence[Window]) -> tuple[Memory, list[Seen]]:
        seen = [self.numbering.seen(window, self.page_words) for window in windows]
        if self.pixels is None:
            return self.encoder(seen), seen
        seen, cells = self.pixels.in_place_of_objects(windows, seen, self.numbering)
        return self.encoder(seen, cells.to(self.encoder.device)), seen
