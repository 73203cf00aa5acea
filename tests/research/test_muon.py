"""The optimiser that joins torch's Muon and AdamW, against the two used apart."""

import pytest
import torch
from torch.testing import assert_close

from talewright.research.training import muon

RATES = {"lr": 0.01, "weight_decay": 0.1}


@pytest.mark.parametrize("has_bfloat16", [True, False])
@pytest.mark.parametrize("shape", [(24, 40), (40, 24), (8, 4, 3, 3)])
def test_matrices_move_as_by_muon_and_the_rest_as_by_adamw(shape, has_bfloat16, monkeypatch):
    monkeypatch.setattr(muon, "has_bfloat16", lambda device: has_bfloat16)
    torch.manual_seed(0)
    start, bias = torch.randn(shape), torch.randn(5)
    joined = [each.clone().requires_grad_() for each in (start, bias)]
    apart = [each.clone().requires_grad_() for each in (start.flatten(1), bias)]
    optimisers = [
        muon.MuonAdamW(joined, joined[:1], fused=True, **RATES),
        torch.optim.Muon(apart[:1], adjust_lr_fn="match_rms_adamw", **RATES),
        torch.optim.AdamW(apart[1:], **RATES),
    ]
    for _ in range(4):
        for one, other in zip(joined, apart, strict=True):
            one.grad = torch.randn_like(one)
            other.grad = one.grad.clone().view_as(other)
        for optimiser in optimisers:
            optimiser.step()
    error = (joined[0].flatten(1) - apart[0]).norm() / (apart[0] - start.flatten(1)).norm()
    # An error of 0 without the hardware would mean that torch's cast to bfloat16 is no longer undone.
    assert error == 0 if has_bfloat16 else 0 < error < 0.05
    assert_close(joined[1], apart[1])
