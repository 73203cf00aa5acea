"""Where downloaded and converted models are kept."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    return Path(os.environ.get("TALEWRIGHT_CACHE") or user_cache_path("talewright", appauthor=False))
