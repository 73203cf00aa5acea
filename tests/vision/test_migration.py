"""Format 1 weight names that none of the stored checkpoints happens to hold."""

import torch

from talewright.papers.swin.config import SIZES
from talewright.papers.swin.model import Swin
from talewright.runtime.migrations import format_1_migration


def test_absolute_positions_keep_their_weights():
    with torch.device("meta"):
        network = Swin(SIZES["micro"].replace(positions="absolute"), 0)
    [name] = format_1_migration("classify", "swin").rename_weights({"stages.0.entry.places": None})
    assert name in network.state_dict()


def test_a_trained_nf_resnet_keeps_its_weights():
    renamed = format_1_migration("caption", "from-scratch").rename_weights({"eye.network.stem.0.gain": None})
    assert list(renamed) == ["vision_encoder.network.stem.0.gain"]
