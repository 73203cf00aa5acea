"""Objects and questions for the relation module, out of pictures and words."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from talewright.research.layers.vocabulary import PAD


class Cells(nn.Module):
    """Each cell of a small CNN's last map is an object, tagged with its coordinates."""

    def __init__(self, kernels: list[int], side: int) -> None:
        super().__init__()
        self.layers = nn.Sequential()
        for before, after in pairwise([3, *kernels]):
            convolution = nn.Conv2d(before, after, 3, stride=2, padding=1, bias=False)
            self.layers.extend([convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True)])
            side = (side + 1) // 2
        self.count, self.width = side**2, kernels[-1] + 2
        steps = torch.linspace(-2, 2, side)
        self.places: Tensor
        self.register_buffer("places", torch.cartesian_prod(steps, steps), persistent=False)

    def forward(self, pictures: Tensor) -> Tensor:
        """Turn (pictures, height, width, 3) bytes into (pictures, cells, width)."""
        cells = self.layers(1 - pictures.permute(0, 3, 1, 2) / 255).flatten(2).transpose(1, 2)
        return torch.cat([cells, self.places.expand(len(cells), -1, -1).to(cells.dtype)], dim=2)


class Sentences(nn.Module):
    """An LSTM's state after a sentence's last word."""

    def __init__(self, words: int, word_width: int, width: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words, word_width, padding_idx=PAD)
        self.lstm = nn.LSTM(word_width, width, batch_first=True)
        # Forget gates start open, or a long question's first words are lost before they can be learnt from.
        gates, openness = (
            self.lstm.get_parameter("bias_hh_l0").detach().view(4, -1),
            torch.linspace(1, 4, width),
        )
        gates[0], gates[1] = -0.3 * openness, openness

    def forward(self, words: Tensor) -> Tensor:
        """Turn (sentences, words), padded at the end, into (sentences, width)."""
        lengths, order = (words != PAD).sum(1).clamp(min=1).sort()
        # A packed sequence would take torch's slow LSTM. Groups of like length waste almost as little.
        groups = max(len(words) // 64, 1) if words.shape[1] > 16 else 1
        states = [
            self.lstm(self.embedding(words[rows, : int(ends[-1])]))[0][torch.arange(len(rows)), ends - 1]
            for rows, ends in zip(order.chunk(groups), lengths.chunk(groups), strict=True)
        ]
        return torch.cat(states)[order.argsort()]
