"""Huge pages for a model's weights and its memory of the text, all of which are read for every token.

Most Linux systems give them only on request, and llama.cpp makes none.
"""

import ctypes
import mmap
from pathlib import Path

_MAPS = Path("/proc/self/maps")
_LARGE_BYTES = 2**26
_FIELDS_WITH_NO_FILE = 5
_MADV_COLLAPSE = 25


def ask_for_huge_pages(*, in_use: bool = False) -> None:
    """Ask for each large block that the process has allocated. The system may say no.

    Memory that is `in_use` has to be moved, which Linux can do from 6.1 on.
    """
    if not (hasattr(mmap, "MADV_HUGEPAGE") and _MAPS.exists()):
        return
    for fields in map(bytes.split, _MAPS.read_bytes().splitlines()):
        start, end = (int(address, 16) for address in fields[0].split(b"-"))
        if len(fields) == _FIELDS_WITH_NO_FILE and end - start >= _LARGE_BYTES:
            advice = _MADV_COLLAPSE if in_use else mmap.MADV_HUGEPAGE
            ctypes.CDLL(None).madvise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), advice)
