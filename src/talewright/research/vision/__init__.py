"""What the image papers share: their training data, a pretrained backbone, and a detector's analyses."""

DEFAULT_BACKBONE = "timm/resnet18.a1_in1k"
