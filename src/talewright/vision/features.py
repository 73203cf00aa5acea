"""A pretrained network that gives one vector for a picture: our Swin, or a model such as DINOv2."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from talewright.files.reading import read_json
from talewright.papers.swin.hub import read_pretrained
from talewright.runtime.hardware import best_device
from talewright.runtime.memo import cached_batch_map
from talewright.runtime.model_files import checkpoint_folder
from talewright.runtime.pixels import resize_square, to_pixel_values
from talewright.runtime.pretrained import load_strict, report_load_errors
from talewright.runtime.progress import batches
from talewright.story.fingerprints import fingerprint
from talewright.vision.pictures import Picture

_AT_ONCE = 4
_DINO_SIDE = 224
_REMEDY = "Choose a Swin or a DINOv2 model, with safetensors weights."


class Features:
    def __init__(self, name: str, *, padded: bool = False) -> None:
        """`padded` keeps a picture's shape, where otherwise it is stretched to a square."""
        self._padded, self._device = padded, best_device()
        self._folder = checkpoint_folder(name)
        self._encode: Callable[[Tensor], Tensor]
        if read_json(self._folder / "config.json", _REMEDY).get("model_type") == "dinov2":
            dino = self._dino(name).to(self._device)
            self._encode = lambda pixels: dino(pixels).pooler_output
            self.width, self.side = int(dino.config.hidden_size), _DINO_SIDE
        else:
            swin = read_pretrained(name).network().to(self._device)
            self._encode, self.width, self.side = swin.features, swin.width, swin.shape.side

    def _dino(self, name: str) -> Any:
        import transformers

        with report_load_errors(name, "DINOv2", _REMEDY):
            return load_strict(transformers.Dinov2Model, self._folder)

    @torch.no_grad()
    def of(self, pictures: Sequence[Image.Image]) -> Tensor:
        """Return (pictures, width)."""
        pixels = to_pixel_values([resize_square(each, self.side, padded=self._padded) for each in pictures])
        return self._encode(pixels.to(self._device)).cpu()

    def fresh(self, pictures: Sequence[Picture]) -> Tensor:
        return torch.stack(list(self._rows(pictures)))

    def _rows(self, pictures: Sequence[Picture]) -> Iterator[Tensor]:
        for batch in batches(pictures, _AT_ONCE):
            yield from self.of([each.load(2 * self.side) for each in batch])

    def cached(self, pictures: Sequence[Picture]) -> Tensor:
        """As `fresh`, for the pictures of a data set. Each is worked out once, and kept in the cache."""
        rows = cached_batch_map(
            lambda missing: (row.numpy().tobytes() for row in self._rows(missing)),
            pictures,
            lambda picture: f"{picture.name} {picture.box}",
            name=f"features-{fingerprint(f'{self._folder} {self._padded}')}",
            version=repr([file.stat().st_mtime_ns for file in sorted(self._folder.glob("*.safetensors"))]),
            label="Looking at the pictures",
        )
        return torch.from_numpy(np.frombuffer(bytearray().join(rows), np.float32)).view(-1, self.width)
