"""What Illustrator and Writer share: reading a window, and being trained on one."""

import random
from abc import abstractmethod
from collections.abc import Sequence

import torch
from torch import Tensor

from talewright.papers.aesop.encoder import Memory, StoryEncoder
from talewright.papers.aesop.numbering import Numbering, Seen
from talewright.papers.aesop.panels import GAP_PLACES, Window, window_at
from talewright.papers.aesop.pixels import Pixels
from talewright.papers.aesop.settings import Config
from talewright.research.training.objective import Objective
from talewright.runtime.progress import batches

AT_ONCE = 64


class PanelNetwork(Objective[Window]):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config, self.numbering = config, Numbering(config)
        self.encoder = StoryEncoder(self.numbering)
        self.pixels = Pixels(config.shape.trunk) if config.design == "pixel" else None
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
