"""One network for both questions: 100 logits for the links, and 10 for the number of systems."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from talewright.papers.relation_network.config import PhysicsSettings, RelationNetworkConfig
from talewright.papers.relation_network.data.physics import BALLS, FRAMES, Scenes, simulate
from talewright.papers.relation_network.model import RelationModule
from talewright.papers.relation_network.reasoner import Reasoner, summed_loss
from talewright.research.training.run import Run

_FOR_VALIDATION = 2000


class Physicist(Reasoner[int]):
    scenes: Scenes
    """Those that the examples number."""

    def __init__(self, config: RelationNetworkConfig) -> None:
        super().__init__(config)
        self.relate = self.relating(2 * FRAMES + BALLS, 0, BALLS**2 + BALLS, usual=BALLS, most=BALLS)
        if isinstance(self.relate, RelationModule):
            _start_from_offsets(self.relate.get_parameter("g.0.weight").detach())

    def logits(self, examples: Sequence[int]) -> Tensor:
        return self._of_tracks(self.tensor(self.scenes.tracks[examples]) - 0.5)

    def loss(self, examples: Sequence[int]) -> Tensor:
        tracks, links, systems = (self.tensor(each[examples]) for each in self.scenes)
        tracks = tracks - 0.5
        if self.training:
            tracks, links = _varied(tracks, links)
        mask = _few_balls(links) if self.is_warming_up else None
        if mask is not None:
            links = links * mask[:, None] * mask[..., None]
        of_links, of_systems = (
            self._of_tracks(tracks, mask).float().split_with_sizes([BALLS**2, BALLS], dim=1)
        )
        wrong = nn.functional.binary_cross_entropy_with_logits(
            of_links, (links > 0).flatten(1).float(), reduction="sum"
        )
        return wrong if self.is_warming_up else wrong / 2 + summed_loss(of_systems, systems - 1)

    def _of_tracks(self, tracks: Tensor, mask: Tensor | None = None) -> Tensor:
        colours = torch.eye(BALLS, device=self.device).expand(len(tracks), -1, -1)
        objects = torch.cat([6 * tracks.flatten(2), 3 * colours], dim=2)
        logits: Tensor = self.relate(objects, mask, objects.new_zeros(len(objects), 0))
        return logits


def _start_from_offsets(weight: Tensor) -> None:
    """Start two thirds of g's first layer on how far one ball is from the other, in one frame and direction.

    The rest start on the colours alone. From an even start, a link is still a guess after many minutes.
    """
    first, second = weight.view(len(weight), 2, -1)[..., : 2 * FRAMES].unbind(1)
    units = torch.arange(2 * len(weight) // 3)
    turns = 2 * torch.pi * (units // FRAMES + torch.rand(len(units))) * FRAMES / max(len(units), 1)
    weight[units], first[:] = 0, 0
    first[units, 2 * (units % FRAMES)], first[units, 2 * (units % FRAMES) + 1] = (
        1.5 * turns.cos(),
        1.5 * turns.sin(),
    )
    second[:] = -first


def _few_balls(links: Tensor) -> Tensor:
    """Mark a few balls of each scene, of which two are linked if any are."""
    draws = torch.rand(len(links), BALLS**2 + BALLS, device=links.device)
    pair = (draws[:, BALLS:] + (links > 0).flatten(1)).argmax(1, keepdim=True)
    ranks = draws[:, :BALLS].scatter(1, torch.cat([pair // BALLS, pair % BALLS], dim=1), 2)
    # Some sets are larger, so that the sum is not thrown when all ten come.
    counts = torch.tensor([3] * 13 + [5, 5, BALLS], device=links.device)[torch.arange(len(links)) % 16]
    return ranks.argsort(1, descending=True).argsort(1) < counts[:, None]


def _varied(tracks: Tensor, links: Tensor) -> tuple[Tensor, Tensor]:
    """Return scenes that are as likely: the colours dealt again, and the box turned or mirrored."""
    rows = torch.arange(len(tracks))[:, None]
    order = torch.rand(len(tracks), BALLS).argsort(1)
    tracks = tracks[rows, order] * (torch.randint(2, (len(tracks), 1, 1, 2), device=tracks.device) * 2 - 1)
    is_swapped = torch.rand(len(tracks), 1, 1, 1, device=tracks.device) < 0.5
    return tracks.where(is_swapped, tracks.flip(3)), links[rows[..., None], order[..., None], order[:, None]]


build = Physicist


def fit(data: Path, settings: PhysicsSettings, run: Run) -> Physicist:
    run.register_data(settings.scenes, (), "")
    model = Physicist(settings.describe(run.recipe.method))
    numbers = range(settings.scenes + min(_FOR_VALIDATION, settings.scenes))
    model.scenes = simulate(len(numbers), np.random.default_rng(run.recipe.seed))
    model.warm_up(run, "small sets", numbers[: settings.scenes], settings)
    model.learn(run, numbers[: settings.scenes], numbers[settings.scenes :], settings)
    return model
