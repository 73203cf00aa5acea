"""Running models: downloads, the cache, text engines, pretrained networks and saved checkpoints."""
