"""What the methods that find things in pictures have in common."""

DEFAULT_TRUNK = "timm/resnet18.a1_in1k"
