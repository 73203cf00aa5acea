"""Whether bfloat16 is worth using. Where it is only emulated, it is many times slower than float32."""

from functools import cache

import torch


@cache
def has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    # torch has no public way to ask this of a processor.
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
