"""Splits that depend only on an example's name, so they are the same on any machine and any subset."""

import hashlib


def is_held_out(name: str, share: float) -> bool:
    """Whether the name falls in the share, from 0 to 1, that is only ever scored."""
    digest = hashlib.sha256(name.encode("utf-8")).digest()
    return int.from_bytes(digest[:8], "big") < share * 2**64
