"""MERGED: write this docstring."""

import ctypes
import mmap
import os
from functools import cache
from pathlib import Path

import psutil
import torch


def thread_count() -> int:
    """One thread for each physical core that this process may use: more only get in each other's way."""
    cores = psutil.cpu_count(logical=False) or 1
    return min(cores, len(os.sched_getaffinity(0))) if hasattr(os, "sched_getaffinity") else cores


# MERGED Huge pages for a model's weights and its memory of the text, all of which are read for every token.
# MERGED Most Linux systems give them only on request, and llama.cpp makes none.

_MAPS = Path("/proc/self/maps")
_LARGE_BYTES = 2**26
_FIELDS_WITH_NO_FILE = 5
_MADV_COLLAPSE = 25


def request_huge_pages(*, in_use: bool = False) -> None:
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


# MERGED Whether bfloat16 is worth using. Where it is only emulated, it is many times slower than float32.


@cache
def has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    # torch has no public way to ask this of a processor.
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
