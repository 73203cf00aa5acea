"""Keys by which a checkpoint records the texts that it was trained on."""

import hashlib
import re


def text_key(text: str) -> str:
    """Return a key for a text that case, spacing and punctuation do not change."""
    return " ".join(re.findall(r"\w+", text.casefold()))


def fingerprint(name: str) -> str:
    """Return a short hash by which a checkpoint can list an example without holding it."""
    return hashlib.sha256(name.encode("utf-8")).hexdigest()[:16]
