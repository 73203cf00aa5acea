"""What models need to run: downloads, the cache and the text engine."""
