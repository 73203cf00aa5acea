"""Classifying in 8-bit integers, which a processor multiplies about twice as fast as floats."""

from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from functools import partial

import torch
from torch import Tensor, nn

from talewright.papers.swin.network import Block, Swin

# Without VNNI, two products are summed in 16 bits, so weights of the full 8 bits could overflow.
_LARGEST_WEIGHT, _LARGEST_INPUT = 63, 255
_BELOW_GELU = 0.17
_CLEAR_LEAD = 0.3
"""In logits: twice what rounding typically does to the lead of the first class over the second."""


class IntegerLinear(nn.Module):
    """Weights have a scale for each output. Inputs are scaled by their range, so nothing is calibrated."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self._scales = layer.weight.abs().amax(1).clamp(min=1e-12) / _LARGEST_WEIGHT
        self._zeros = torch.zeros(len(self._scales), dtype=torch.long)
        whole = (layer.weight / self._scales[:, None]).round()
        self._weight = torch.ops.onednn.qlinear_prepack(whole.to(torch.int8), None)
        self._sums = whole.sum(1) * self._scales
        self._bias = layer.bias.detach()

    def forward(self, inputs: Tensor) -> Tensor:
        low, high = map(float, torch.aminmax(inputs))
        scale = max(max(high, 0) - min(low, 0), 1e-12) / (_LARGEST_INPUT - 1)
        zero = int(-min(low, 0) / scale) + 1
        return self._product(torch.add(zero + 0.5, inputs, alpha=1 / scale), scale, zero, self._bias)

    def _product(self, levels: Tensor, scale: float, zero: int, bias: Tensor | None) -> Tensor:
        # By way of 16 bits it takes a quarter of the time.
        whole = levels.flatten(0, -2).to(torch.int16).to(torch.uint8)
        weights = self._weight, self._scales, self._zeros
        outputs: Tensor = torch.ops.onednn.qlinear_pointwise(
            whole, scale, zero, *weights, bias, 1.0, 0, torch.float32, "none", [], ""
        )
        return outputs.view(*levels.shape[:-1], -1)


class AfterGelu(IntegerLinear):
    """Here a few tokens are many times larger than the rest, so each has a scale of its own."""

    def forward(self, inputs: Tensor) -> Tensor:
        scales = (inputs.amax(-1, keepdim=True).clamp(min=0) + _BELOW_GELU) / (_LARGEST_INPUT - 1)
        # Most inputs are all but 0, so 0 has to be one of the levels.
        zeros = (_BELOW_GELU / scales).ceil()
        outputs = self._product(inputs.mul_(1 / scales).add_(zeros + 0.5), 1, 0, None)
        return torch.addcmul(self._bias, outputs.addcmul_(zeros, self._sums, value=-1), scales)


class QuickSwin:
    """Gives logits by integers, and works out again in floats those that leave the first class in doubt."""

    def __init__(self, exact: Swin) -> None:
        self._exact = exact
        has_kernels = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
        self._rounded = rounded(exact) if has_kernels and exact.norm.weight.is_cpu else None

    @torch.inference_mode()
    def __call__(self, pixels: Tensor) -> Tensor:
        if self._rounded is None:
            logits: Tensor = self._exact(pixels.to(self._exact.norm.weight.device))
            return logits.cpu()
        # A picture to each core keeps them busier than sharing out each small product does.
        cores = torch.get_num_threads()
        workers = min(cores, len(pixels))
        try:
            with ThreadPoolExecutor(workers, initializer=_keep_to, initargs=(cores // workers,)) as pool:
                return torch.cat(list(pool.map(partial(self._logits, self._rounded), pixels[:, None])))
        finally:
            torch.set_num_threads(cores)

    @torch.inference_mode()
    def _logits(self, rounded: Swin, picture: Tensor) -> Tensor:
        """Of one picture, so that no other's range affects its rounding."""
        logits: Tensor = rounded(picture)
        first, second = logits[0].topk(2).values
        return logits if first - second >= _CLEAR_LEAD else self._exact(picture)


def _keep_to(cores: int) -> None:
    torch.get_num_threads()  # A thread's first use of torch sets its share, and would undo ours.
    torch.set_num_threads(cores)


@torch.no_grad()
def rounded(exact: Swin) -> Swin:
    """Patch merging stays in floats: rounding there doubles the error."""
    network = deepcopy(exact)
    for part in [each for each in network.modules() if isinstance(each, Block)]:
        for name, layer in list(part.named_children()):
            if isinstance(layer, nn.Linear):
                setattr(part, name, (AfterGelu if name == "narrow" else IntegerLinear)(layer))
    return network
