"""Illustrator: from a story with one picture masked, that picture, object by object."""

from collections.abc import Sequence

import torch
from torch import Tensor

from talewright.papers.aesop.decoders import AttributeDecoder, Attributes, Chooser
from talewright.papers.aesop.encoder import Objects
from talewright.papers.aesop.from_books import PLACE_PREFIX
from talewright.papers.aesop.network import AT_ONCE, PanelNetwork
from talewright.papers.aesop.numbering import SLOTS, Placed, Seen
from talewright.papers.aesop.panels import Picture, Window
from talewright.papers.aesop.settings import Config
from talewright.research.layers.vocabulary import BOS, EOS, MASK, PAD, UNK
from talewright.runtime.progress import batches

# Positions and poses are mostly chance, and must not drown what is in the picture.
_ATTRIBUTE_SHARE = 0.5
# An object that was passed over in the drawing order is unlikely ever after, so the end has to be well ahead.
_ODDS_TO_END = 2
# How far from the likeliest a picture strays when it is drawn by chance.
_OBJECT_HEAT, _MANNER_HEAT, _SPOT_HEAT = 0.4, 0.6, 0.8


class Illustrator(PanelNetwork):
    def __init__(self, config: Config) -> None:
        super().__init__(config)
        modalities, objects = self.encoder.modalities, self.numbering.objects
        self.chooser = Chooser(config.shape, modalities, len(objects), first_object=0)
        self.placer = AttributeDecoder(self.numbering, modalities)
        self._places = objects.to_ids(id for id in objects.words if id.startswith(PLACE_PREFIX))
        self._cast = objects.to_ids(SLOTS)

    def num_terms(self, example: Window) -> int:
        return len(example.wanted.picture.items) + 2

    def losses(self, windows: Sequence[Window]) -> Tensor:
        memory, seen = self.read(windows)
        rows = [
            [Placed(BOS), *self.numbering.placed(window.wanted.picture, each.slots), Placed(EOS)]
            for window, each in zip(windows, seen, strict=True)
        ]
        whole, vectors = Objects.of(rows, self.encoder.device), self.encoder.vectors
        wanted = Objects(*(part[:, 1:] for part in whole))
        identities = vectors.identities(self.encoder.forgotten(whole.ids))
        before = vectors.attributes(whole.values, whole.poses, whole.expressions)[:, :-1]
        picking = self.chooser.surprises(identities[:, :-1], wanted.ids, memory, vectors.table())
        attributes, _ = self.placer(wanted.ids, identities[:, 1:], before, memory, None)
        placing = attributes.surprises(wanted) * ((wanted.ids != PAD) & (wanted.ids != EOS))
        losses: Tensor = (picking + _ATTRIBUTE_SHARE * placing).sum(1)
        return losses

    @torch.inference_mode()
    def draw(
        self, windows: Sequence[Window], seed: int | None = None, *, daring: bool = False
    ) -> list[Picture]:
        """Return the likeliest pictures. A seed varies where things stand; with `daring`, all else too."""
        chance = None if seed is None else torch.Generator().manual_seed(seed % 2**63)
        groups = batches(windows, AT_ONCE)
        return [picture for batch in groups for picture in self._draw(batch, chance, daring)]

    def _draw(self, windows: Sequence[Window], chance: torch.Generator | None, daring: bool) -> list[Picture]:
        whim = chance if daring else None
        memory, seen = self.read(windows)
        vectors, table = self.encoder.vectors, self.encoder.vectors.table()
        last = Objects.of([[Placed(BOS)]] * len(windows), self.encoder.device)
        steps, chosen, picker, placer = [], last.ids, None, None
        places, others = self._allowed(seen)
        for step in range(self.config.most_objects + 1):
            chances, picker = self.chooser.chances(
                vectors.identities(last.ids), chosen, memory, table, picker
            )
            allowed = (others if step else places).clone()
            allowed[:, self._cast] &= (chosen[..., None] != chosen.new_tensor(self._cast)).all(1)
            ids = _pick((chances + 1e-30).log().masked_fill(~allowed, -torch.inf), _OBJECT_HEAT, whim)
            if step:
                ids[chances[:, EOS] > _ODDS_TO_END * (chances * allowed).sum(1)] = EOS
            chosen = torch.cat([chosen, ids[:, None]], 1)
            if (chosen == EOS).any(1).all():
                break
            before = vectors.attributes(last.values, last.poses, last.expressions)
            ids = ids[:, None]
            attributes, placer = self.placer(ids, vectors.identities(ids), before, memory, placer)
            steps.append(last := _settled(ids, attributes, chance, whim))
        drawn = zip(*(torch.cat(parts, 1).tolist() for parts in zip(*steps, strict=True)), strict=True)
        return [self._picture(row, each) for row, each in zip(drawn, seen, strict=True)]

    def _allowed(self, seen: Sequence[Seen]) -> tuple[Tensor, Tensor]:
        """Return what each picture may begin with, and what may follow: not a place, nor nobody."""
        objects = self.numbering.objects
        places = torch.zeros(len(seen), len(objects), dtype=torch.bool, device=self.encoder.device)
        places[:, self._places] = True
        others = ~places
        others[:, : MASK + 1] = False
        for row, each in enumerate(seen):
            others[row, self._cast[len(each.slots) :]] = False
        return places, others

    def _picture(self, columns: Sequence[list[object]], seen: Seen) -> Picture:
        placed = [Placed._make(each) for each in zip(*columns, strict=True)]
        count = next((place for place, each in enumerate(placed) if each.id == EOS), len(placed))
        background, *items = (self.numbering.item(each, seen.slots) for each in placed[:count])
        return Picture(background, tuple(items))


def _pick(logits: Tensor, heat: float, chance: torch.Generator | None) -> Tensor:
    if chance is None:
        return logits.argmax(-1)
    noise = torch.empty(logits.shape).exponential_(generator=chance).log().to(logits.device)
    return (logits / heat - noise).argmax(-1)


def _settled(
    ids: Tensor, attributes: Attributes, chance: torch.Generator | None, whim: torch.Generator | None
) -> Objects:
    values = attributes.values.clamp(0, 1)
    values[..., 3] = values[..., 3].round()
    if columns := attributes.spots.shape[-1] // 2:
        spot = _pick(attributes.spots, _SPOT_HEAT, chance)
        # Regression alone would put everyone in the middle, between the places where they might be.
        values[..., 0] = values[..., 0].clamp((spot // 2 + 0.2) / columns, (spot // 2 + 0.8) / columns)
        values[..., 3] = spot % 2
    marks = torch.arange(UNK, MASK + 1, device=ids.device)
    poses, expressions = (
        _pick(logits.index_fill(-1, marks, -torch.inf), _MANNER_HEAT, whim)
        for logits in (attributes.poses, attributes.expressions)
    )
    return Objects(ids, ids, values, poses, expressions)
