"""The Swin Transformer (Liu et al. 2021): attention within windows that shift from block to block."""
