"""Rounding weights to few bits."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Precision
from numpy.typing import NDArray

from talewright.runtime.engines.base import thread_count

_BLOCK = 32
_BLOCKS_AT_ONCE = 4096  # Small enough to stay in the processor's cache.
# The 16 values that an IQ4_NL weight can take, as multiples of its block's scale.
_LEVELS = np.array(gguf.quants.IQ4_NL.kvalues, dtype=np.float32)
# The nearest level to each half step from -128 to 128: a look-up is far quicker than a search.
_NEAREST_LEVEL = np.abs((np.arange(512) + 0.5)[:, None] / 2 - 128 - _LEVELS).argmin(axis=1).astype(np.uint8)
_NEAREST_VALUE = _LEVELS[_NEAREST_LEVEL]
# Where a block's largest weight may land among the levels; each block keeps what fits it best.
_PEAKS = (-127, -134, -120, 113, 120)


def quantise(weight: NDArray[np.float32], precision: Precision) -> NDArray[Any]:
    """Return the weight as GGUF stores it. The gguf package can read IQ4_NL but not write it."""
    if precision != Precision.IQ4_NL:
        return gguf.quantize(weight, precision)
    blocks = weight.reshape(-1, _BLOCK)
    starts = range(0, len(blocks), _BLOCKS_AT_ONCE)
    with ThreadPoolExecutor(thread_count()) as threads:
        packed = list(threads.map(_pack, (blocks[start : start + _BLOCKS_AT_ONCE] for start in starts)))
    return np.concatenate(packed).reshape(len(weight), -1)


def _pack(blocks: NDArray[np.float32]) -> NDArray[np.uint8]:
    largest = np.take_along_axis(blocks, np.abs(blocks).argmax(axis=1, keepdims=True), axis=1)
    unit = blocks / np.where(largest == 0, 1, largest)
    fits, scales, slots = [], [], []
    for peak in _PEAKS:
        slot = (unit * (2 * peak) + 256).clip(0, 511).astype(np.int16)
        values = _NEAREST_VALUE.take(slot)
        agreement = np.einsum("bi,bi->b", values, blocks)
        scale = agreement / np.einsum("bi,bi->b", values, values)  # Least squares.
        fits.append(scale * agreement)
        scales.append(scale)
        slots.append(slot)
    best = np.argmax(fits, axis=0), np.arange(len(blocks))
    levels = _NEAREST_LEVEL.take(np.stack(slots)[best])
    scale_bytes = np.stack(scales)[best].astype(np.float16)[:, None].view(np.uint8)
    return np.concatenate([scale_bytes, levels[:, :16] | levels[:, 16:] << 4], axis=1)
