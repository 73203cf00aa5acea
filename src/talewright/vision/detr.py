"""DETR (Carion et al. 2020) from the hub: it finds COCO's eighty everyday things with no training."""

from typing import Any

import numpy as np
import torch
import transformers

from talewright.files.reading import read_json
from talewright.research.detection.views import to_detections, top_detections
from talewright.runtime.hardware import best_device
from talewright.runtime.model_files import checkpoint_folder
from talewright.runtime.pixels import to_pixel_values
from talewright.runtime.pretrained import (
    TIMM_RESNET_CONFIGS,
    load_strict,
    report_load_errors,
    timm_key_mapping,
    to_channels_last,
)
from talewright.vision.boxes import Detection, boxes_from_centres
from talewright.vision.methods import DEFAULT_DETR
from talewright.vision.pictures import Picture

_SHORTER, _LONGER = 800, 1333
# It is sure of itself: its model card shows only what scores over 0.9, which is where we put even odds.
_EVEN_ODDS = 9
_REMEDY = f"Choose one such as {DEFAULT_DETR}, or a folder that `talewright train` made."


class Detr:
    def __init__(self, name: str) -> None:
        folder = checkpoint_folder(name)
        config: dict[str, Any] = read_json(folder / "config.json", _REMEDY)
        with report_load_errors(name, "DETR", _REMEDY):
            if config.get("model_type") != "detr" or config.get("dilation"):
                raise ValueError("It is of another kind.")
            if shape := TIMM_RESNET_CONFIGS.get(config.pop("backbone", "")):
                config["backbone_config"] = transformers.ResNetConfig(**shape, out_indices=[4])
            self._network = load_strict(
                transformers.DetrForObjectDetection,
                folder,
                config=transformers.DetrConfig(**config),
                key_mapping=timm_key_mapping(r"backbone\.conv_encoder\.model\.", "backbone.model."),
            ).to(best_device())
        to_channels_last(self._network)
        # COCO's numbers have gaps.
        self._names = {at: name for at, name in self._network.config.id2label.items() if name != "N/A"}
        self.labels = tuple(self._names.values())

    @torch.inference_mode()
    def find(self, picture: Picture) -> list[Detection]:
        factor = min(_SHORTER / min(picture.size), _LONGER / max(picture.size))
        width, height = (max(round(side * factor), 1) for side in picture.size)
        pixels = to_pixel_values([picture.load(_LONGER).resize((width, height))])
        answer = self._network(pixels.to(self._network.device))
        chances = answer.logits[0].cpu().double().softmax(1)[:, :-1].numpy()
        places = answer.pred_boxes[0].cpu().double().numpy() * np.tile(picture.size, 2)
        boxes, best = boxes_from_centres(places[:, :2], places[:, 2:]), chances.max(1)
        scores = best / (best + _EVEN_ODDS * (1 - best))
        own = {name: chances.argmax(1) == at for at, name in self._names.items()}
        return top_detections(
            [e for n, are in own.items() for e in to_detections(picture, n, boxes[are], scores[are])]
        )
