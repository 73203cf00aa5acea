"""From a box in a photo to the mask of the thing in it."""

from collections.abc import Callable

import cv2
import numpy as np

from talewright.errors import StoryError
from talewright.runtime.extras import require_models
from talewright.vision.boxes import Box
from talewright.vision.cutout.ops import Array, rescale, resize, threshold

Outliner = Callable[[Array, Box], Array]
"""Is given RGB pixels and a box in them, and returns a mask of the same size."""

OUTLINERS = ("sam", "grabcut")
DEFAULT_SAM = "facebook/sam2.1-hiera-tiny"

_GRABCUT_SIDE, _GRABCUT_ROUNDS = 240, 4
_SAM_SIDE = 512


def check_outliner(method: str) -> None:
    if method not in ("default", *OUTLINERS):
        raise StoryError(f'There is no method "{method}" to cut out by. Choose from: {", ".join(OUTLINERS)}.')


def open_outliner(method: str) -> Outliner:
    return grabcut if method == "grabcut" else Sam(DEFAULT_SAM)


def grabcut(pixels: Array, box: Box) -> Array:
    """Parts the colours inside the box from those round it (Rother et al. 2004)."""
    factor = min(_GRABCUT_SIDE / max(pixels.shape), 1)
    # The border is background to learn from, should the box fill the picture.
    small = cv2.copyMakeBorder(rescale(pixels, factor), 2, 2, 2, 2, cv2.BORDER_REPLICATE)
    left, top, right, bottom = (round(edge * factor) + 2 for edge in box)
    width, height = max(right - left, 1), max(bottom - top, 1)
    states = np.full(small.shape[:2], cv2.GC_BGD, np.uint8)
    states[top : top + height, left : left + width] = cv2.GC_PR_FGD
    # Left to itself it often gives up the whole box.
    middle = (left + width // 2, top + height // 2), (width // 6, height // 6)
    cv2.ellipse(states, *middle, 0, 0, 360, (cv2.GC_FGD,), cv2.FILLED)
    cv2.setRNGSeed(0)
    models = np.zeros((1, 65)), np.zeros((1, 65))
    cv2.grabCut(small, states, (0, 0, 0, 0), *models, _GRABCUT_ROUNDS, cv2.GC_INIT_WITH_MASK)
    mask = np.isin(states[2:-2, 2:-2], (cv2.GC_FGD, cv2.GC_PR_FGD)).astype(np.uint8) * 255
    return threshold(resize(mask, pixels.shape), 127)


class Sam:
    """Segment Anything 2.1 (Ravi et al. 2024). It is shown a close-up, so half its usual side is enough."""

    def __init__(self, name: str) -> None:
        require_models("Cutting a thing out of a photo")
        import transformers

        from talewright.runtime.hardware import best_device
        from talewright.runtime.model_files import checkpoint_folder
        from talewright.runtime.pretrained import OFFLINE, load_strict, report_load_errors

        folder = checkpoint_folder(name)
        with report_load_errors(name, "SAM 2", "Give --method grabcut, which needs no model."):
            config = transformers.Sam2Config.from_pretrained(folder, **OFFLINE)
            config.prompt_encoder_config.image_size = _SAM_SIDE
            config.vision_config.backbone_feature_sizes = [[_SAM_SIDE // step] * 2 for step in (4, 8, 16)]
            self._network = load_strict(transformers.Sam2Model, folder, config=config).to(best_device())

    def __call__(self, pixels: Array, box: Box) -> Array:
        import torch
        from PIL import Image

        from talewright.runtime.pixels import resize_square, to_pixel_values

        (height, width), device = pixels.shape[:2], self._network.device
        shown = to_pixel_values([resize_square(Image.fromarray(pixels), _SAM_SIDE)]).to(device)
        prompt = torch.tensor([[box]]) * _SAM_SIDE / torch.tensor([width, height] * 2)
        with torch.inference_mode():
            answer = self._network(shown, input_boxes=prompt.float().to(device), multimask_output=False)
        logits = cv2.resize(answer.pred_masks[0, 0, 0].cpu().numpy(), (width, height))
        return np.where(logits > 0, 255, 0).astype(np.uint8)
