"""Huge pages for a model's weights, all of which are read for every token.

Most Linux systems give them only on request, and llama.cpp makes none.
"""

import ctypes
import mmap
from pathlib import Path

_MAPS = Path("/proc/self/maps")
_LARGE_BYTES = 2**27
_FIELDS_WITH_NO_FILE = 5


def ask_for_huge_pages() -> None:
    """Ask for each large block that the process has allocated. The system may say no."""
    if not (hasattr(mmap, "MADV_HUGEPAGE") and _MAPS.exists()):
        return
    for fields in map(bytes.split, _MAPS.read_bytes().splitlines()):
        start, end = (int(address, 16) for address in fields[0].split(b"-"))
        if len(fields) == _FIELDS_WITH_NO_FILE and end - start >= _LARGE_BYTES:
            ctypes.CDLL(None).madvise(
                ctypes.c_void_p(start), ctypes.c_size_t(end - start), mmap.MADV_HUGEPAGE
            )
