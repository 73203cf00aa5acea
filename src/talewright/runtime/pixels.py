"""Image preprocessing for networks pretrained on ImageNet."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor

_MEAN, _STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
MEAN_COLOUR = tuple(round(255 * each) for each in _MEAN)


def to_pixel_values(pictures: Sequence[Image.Image]) -> Tensor:
    """Normalise pictures of one size by ImageNet's RGB statistics: (pictures, 3, height, width)."""
    pixels = torch.from_numpy(np.stack([np.asarray(each.convert("RGB")) for each in pictures])) / 255
    return ((pixels - torch.tensor(_MEAN)) / torch.tensor(_STD)).permute(0, 3, 1, 2)


def resize_square(picture: Image.Image, side: int, *, padded: bool = False) -> Image.Image:
    """Stretch a picture to a square or, if `padded`, keep its aspect ratio and pad it with black."""
    if not padded:
        return picture.resize((side, side), Image.Resampling.BICUBIC)
    # ImageOps.pad alone would shrink a very thin picture to zero pixels.
    width, height = (max(round(length * side / max(picture.size)), 1) for length in picture.size)
    return ImageOps.pad(picture.resize((width, height), Image.Resampling.BICUBIC), (side, side))
