"""Checkpoints in the hub's format, read into our network."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from talewright.errors import StoryError
from talewright.files.reading import read_json
from talewright.papers.swin.network import Swin
from talewright.papers.swin.settings import DEFAULT_SWIN, SwinShape
from talewright.runtime.model_files import checkpoint_folder

_REMEDY = f"Choose one such as {DEFAULT_SWIN}, with safetensors weights."
_RENAMED = {
    r"^swin\.": "",
    r"^embeddings\.patch_embeddings\.projection": "stages.0.entry.project",
    r"^embeddings\.position_embeddings": "stages.0.entry.places",
    r"^embeddings": "stages.0.entry",
    r"^encoder\.layers": "stages",
    r"attention\.self\.relative_position_bias_table": "biases",
    r"attention\.self\.": "",
    r"attention\.output\.dense": "mix",
    r"layernorm_before": "before_attention",
    r"layernorm_after": "before_layers",
    r"intermediate\.dense": "widen",
    r"output\.dense": "narrow",
    r"reduction": "reduce",
    r"^layernorm": "norm",
    r"^classifier": "head",
}


class Pretrained(NamedTuple):
    shape: SwinShape
    labels: tuple[str, ...]
    weights: dict[str, Tensor]

    def network(self) -> Swin:
        with torch.device("meta"):
            network = Swin(self.shape, len(self.labels))
        network.load_state_dict(self.weights, assign=True)
        return network.eval().requires_grad_(False)


def read_pretrained(name: str, *, needs_classes: bool = False) -> Pretrained:
    """`name` is that of a model on the hub, or a folder."""
    folder = checkpoint_folder(name)
    config = read_json(folder / "config.json", _REMEDY)
    try:
        shape = _shape(config)
        weights = _weights(folder, shape)
        named = config.get("id2label", {})
        labels = tuple(named.get(str(at), str(at)) for at in range(len(weights.get("head.bias", ()))))
        if needs_classes and len(labels) < 2:
            raise ValueError("It was not trained to tell classes apart.")
        pretrained = Pretrained(shape, labels, weights)
        pretrained.network()
    except (OSError, ValueError, KeyError, RuntimeError, SafetensorError) as error:
        reason = " ".join(str(error).split())[:160]
        raise StoryError(f"{name} cannot be loaded as a Swin model: {reason} {_REMEDY}") from error
    return pretrained


def _shape(config: dict[str, Any]) -> SwinShape:
    if config.get("model_type") != "swin" or config.get("hidden_act", "gelu") != "gelu":
        raise ValueError("It is of another kind.")
    return SwinShape(
        width=config["embed_dim"],
        depths=config["depths"],
        heads=config["num_heads"],
        patch=config["patch_size"],
        window=config["window_size"],
        side=config["image_size"],
        widening=config["mlp_ratio"],
        epsilon=config["layer_norm_eps"],
        positions="both" if config.get("use_absolute_embeddings") else "relative",
    )


def _weights(folder: Path, shape: SwinShape) -> dict[str, Tensor]:
    weights = {}
    for name, weight in load_file(folder / "model.safetensors").items():
        for theirs, ours in _RENAMED.items():
            name = re.sub(theirs, ours, name)
        # They merge patches at the end of a stage, and we at the start of the next.
        name = re.sub(r"(\d+)\.downsample", lambda found: f"{int(found[1]) + 1}.entry", name)
        if not name.endswith("relative_position_index"):
            weights[name] = weight.float()
    for name in [name for name in weights if ".query." in name]:
        parts = [weights.pop(name.replace("query", part)) for part in ("query", "key", "value")]
        weights[name.replace("query", "ask")] = torch.cat(parts)
    if (places := weights.get("stages.0.entry.places")) is not None:
        weights["stages.0.entry.places"] = places.view(1, shape.side // shape.patch, -1, shape.width)
    return weights
