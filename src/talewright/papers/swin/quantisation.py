"""Dynamic 8-bit quantisation of Swin's linear layers, which a CPU then runs about twice as fast."""

from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from functools import partial

import torch
from torch import Tensor, nn

from talewright.papers.swin.model import Swin, SwinBlock

# Without VNNI, two products are summed in 16 bits, so weights of the full 8 bits could overflow.
_MAX_WEIGHT, _MAX_ACTIVATION = 63, 255
_GELU_OFFSET = 0.17
"""GELU's minimum, negated."""
_MIN_MARGIN = 0.3
"""In logits: twice the typical quantisation error in the gap between the top two classes."""


class QuantisedLinear(nn.Module):
    """Weights have a scale for each output. Inputs are scaled by their range, so nothing is calibrated."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self._scales = layer.weight.abs().amax(1).clamp(min=1e-12) / _MAX_WEIGHT
        self._zero_points = torch.zeros(len(self._scales), dtype=torch.long)
        quantised = (layer.weight / self._scales[:, None]).round()
        self._weight = torch.ops.onednn.qlinear_prepack(quantised.to(torch.int8), None)
        self._row_sums = quantised.sum(1) * self._scales
        self._bias = layer.bias.detach()

    def forward(self, x: Tensor) -> Tensor:
        low, high = map(float, torch.aminmax(x))
        scale = max(max(high, 0) - min(low, 0), 1e-12) / (_MAX_ACTIVATION - 1)
        zero_point = int(-min(low, 0) / scale) + 1
        return self._qlinear(torch.add(zero_point + 0.5, x, alpha=1 / scale), scale, zero_point, self._bias)

    def _qlinear(self, levels: Tensor, scale: float, zero_point: int, bias: Tensor | None) -> Tensor:
        # Casting through int16 takes a quarter of the time of a direct cast.
        quantised = levels.flatten(0, -2).to(torch.int16).to(torch.uint8)
        weights = self._weight, self._scales, self._zero_points
        outputs: Tensor = torch.ops.onednn.qlinear_pointwise(
            quantised, scale, zero_point, *weights, bias, 1.0, 0, torch.float32, "none", [], ""
        )
        return outputs.view(*levels.shape[:-1], -1)


class PerTokenQuantisedLinear(QuantisedLinear):
    """For the layer after GELU, where a few tokens are many times larger than the rest."""

    def forward(self, x: Tensor) -> Tensor:
        scales = (x.amax(-1, keepdim=True).clamp(min=0) + _GELU_OFFSET) / (_MAX_ACTIVATION - 1)
        # Most inputs are nearly 0, so 0 must be exactly representable.
        zero_points = (_GELU_OFFSET / scales).ceil()
        outputs = self._qlinear(x.mul_(1 / scales).add_(zero_points + 0.5), 1, 0, None)
        return torch.addcmul(self._bias, outputs.addcmul_(zero_points, self._row_sums, value=-1), scales)


@torch.no_grad()
def quantise(network: Swin) -> Swin:
    """Return a copy with 8-bit blocks. Patch merging stays in float32: quantising it doubles the error."""
    network = deepcopy(network)
    for block in [module for module in network.modules() if isinstance(module, SwinBlock)]:
        for name, layer in list(block.named_children()):
            if isinstance(layer, nn.Linear):
                setattr(block, name, (PerTokenQuantisedLinear if name == "fc2" else QuantisedLinear)(layer))
    return network


class QuantisedSwin:
    """Computes logits in 8 bits where the CPU can, and again in float32 if the top two are close."""

    def __init__(self, network: Swin) -> None:
        self._float = network
        has_kernels = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
        self._int8 = quantise(network) if has_kernels and network.norm.weight.is_cpu else None

    @torch.inference_mode()
    def __call__(self, pixels: Tensor) -> Tensor:
        if self._int8 is None:
            logits: Tensor = self._float(pixels.to(self._float.norm.weight.device))
            return logits.cpu()
        # An image for each core is faster than splitting each small matrix product between cores.
        cores = torch.get_num_threads()
        workers = min(cores, len(pixels))
        try:
            with ThreadPoolExecutor(workers, initializer=_set_threads, initargs=(cores // workers,)) as pool:
                return torch.cat(list(pool.map(partial(self._logits, self._int8), pixels[:, None])))
        finally:
            torch.set_num_threads(cores)

    @torch.inference_mode()
    def _logits(self, quantised: Swin, pixels: Tensor) -> Tensor:
        """Take one image, so that the rest of the batch cannot affect its quantisation scale."""
        logits: Tensor = quantised(pixels)
        first, second = logits[0].topk(2).values
        return logits if first - second >= _MIN_MARGIN else self._float(pixels)


def _set_threads(count: int) -> None:
    torch.get_num_threads()  # A thread's first call to torch resets its count, so make that call first.
    torch.set_num_threads(count)
