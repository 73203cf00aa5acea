"""Splits that depend only on an example's name, so they are the same on any machine and any subset."""

import hashlib


def fingerprint(name: str) -> str:
    """Return a short hash by which a checkpoint can list an example without holding it."""
    return hashlib.sha256(name.encode("utf-8")).hexdigest()[:16]


def is_held_out(name: str, share: float) -> bool:
    """Whether the name falls in the share, from 0 to 1, that is only ever scored."""
    return int(fingerprint(name), 16) < share * 2**64
