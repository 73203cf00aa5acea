"""The relation module, the MLP beside it, its inputs, and Muon."""

import pytest
import torch
from questions.textbook import textbook_sum
from torch.nn.utils import parameters_to_vector
from torch.testing import assert_close

from talewright.papers.relation_network import pair_sum as pairs
from talewright.papers.relation_network.config import LayerSizes
from talewright.papers.relation_network.inputs import Cells, Sentences
from talewright.papers.relation_network.model import FlatMlp, RelationModule
from talewright.research.training.muon import MuonAdamW


def case(seed, g="12,7,9"):
    torch.manual_seed(seed)
    module = RelationModule(LayerSizes(g=g, f="8"), 5, 3, 4, usual=4).double()
    for layer in module.g:
        torch.nn.init.normal_(layer.bias)
    objects, question = (torch.randn(*shape).double().requires_grad_() for shape in ((6, 7, 5), (6, 3)))
    mask = torch.rand(6, 7) < 0.6
    mask[0], mask[1] = False, True
    return module, objects, mask, question


@pytest.mark.parametrize("masked", [True, False])
@pytest.mark.parametrize(("block", "kept"), [(2**19, 2**29), (1500, 2**29), (200, 0), (1, 0)])
@pytest.mark.parametrize("g", ["12,7,9", "6"])
def test_sums_and_gradients_are_those_of_the_textbook(g, block, kept, masked, monkeypatch):
    monkeypatch.setattr(pairs, "_BLOCK", block)
    monkeypatch.setattr(pairs, "_KEPT_BYTES", kept)
    module, objects, mask, question = case(block, g)
    inputs, leaves = (
        (objects, mask if masked else None, question),
        [objects, question, *module.g.parameters()],
    )
    ours, theirs = module.summed(*inputs), textbook_sum(module, *inputs)
    # In float64 only the order of additions differs.
    assert_close(ours, theirs, atol=1e-10, rtol=0)
    slope = torch.randn_like(ours)
    assert_close(*(torch.autograd.grad(each, leaves, slope) for each in (ours, theirs)), atol=1e-9, rtol=0)


@pytest.mark.parametrize(("halved", "rounding"), [(False, 1e-6), (True, 0.01)])
def test_shorter_numbers_differ_only_by_their_rounding(halved, rounding):
    module, objects, mask, question = case(0)
    module, objects, question = module.float(), objects.detach().float(), question.detach().float()
    with torch.autocast("cpu", torch.bfloat16, enabled=halved):
        ours = module.summed(objects, mask, question)
    theirs = textbook_sum(module, objects, mask, question)
    slopes = [
        parameters_to_vector(torch.autograd.grad(each.sum(), [*module.g.parameters()]))
        for each in (ours, theirs)
    ]
    assert (ours - theirs).norm() < rounding * theirs.norm()
    assert (slopes[0] - slopes[1]).norm() < 5 * rounding * slopes[1].norm()


@pytest.mark.parametrize("seed", range(5))
def test_neither_order_nor_padding_changes_the_output(seed):
    module, objects, mask, question = case(seed)
    wanted = module(objects, mask, question)
    order = torch.randperm(10)
    more = torch.cat([objects, torch.full((6, 3, 5), torch.nan)], dim=1)[:, order]
    assert_close(module(more, torch.nn.functional.pad(mask, (0, 3))[:, order], question), wanted)
    for row in range(1, 6):
        assert_close(module(objects[row, mask[row]][None], None, question[row, None])[0], wanted[row])
    assert not torch.allclose(wanted[1], module(objects[1:2, 1:], None, question[1:2])[0])


@pytest.mark.parametrize(
    ("width", "question", "most"), [(26, 11, 25), (84, 64, 20), (42, 0, 10), (17, 128, 0)]
)
def test_the_mlp_has_as_many_weights_and_layers(width, question, most):
    networks = [
        kind(LayerSizes(), width, question, 10, most or int(kind is RelationModule))
        for kind in (RelationModule, FlatMlp)
    ]
    sizes = [[each.numel() for each in network.parameters()] for network in networks]
    assert len(sizes[0]) == len(sizes[1])
    assert sum(sizes[1]) == pytest.approx(sum(sizes[0]), rel=0.03)


def test_a_sentence_in_a_padded_batch_is_read_as_it_is_alone():
    torch.manual_seed(0)
    reader = Sentences(20, 4, 6)
    lengths = torch.randint(1, 25, (150,))
    words = torch.randint(1, 20, (150, 24)) * (torch.arange(24) < lengths[:, None])
    alone = [reader.lstm(reader.embedding(row[:n]))[1][0][0] for row, n in zip(words, lengths, strict=True)]
    assert_close(reader(words), torch.stack(alone), atol=1e-5, rtol=0)


def test_a_cell_is_tagged_with_its_place():
    cells = Cells([4] * 4, 75).eval()
    white = torch.full((2, 75, 75, 3), 255, dtype=torch.uint8)
    white[1, 74, 0] = 0
    with torch.no_grad():
        for convolution in cells.layers[::3]:
            convolution.weight.fill_(0.1)
    blank, marked = cells(white)
    assert marked[(blank != marked).any(1), -2:].tolist() == [[2, -2]]
    assert len({tuple(each) for each in blank[:, -2:].tolist()}) == 25


@pytest.mark.parametrize("shape", [(24, 40), (40, 24)])
def test_matrices_move_as_by_torchs_muon_and_the_rest_as_by_adamw(shape):
    torch.manual_seed(0)
    start = [torch.randn(shape), torch.randn(5)]
    ours, theirs = ([each.clone().requires_grad_() for each in start] for _ in "12")
    rates = {"lr": 0.01, "weight_decay": 0.1}
    optimisers = [
        MuonAdamW(ours, ours[:1], fused=True, **rates),
        torch.optim.Muon(theirs[:1], adjust_lr_fn="match_rms_adamw", **rates),
        torch.optim.AdamW(theirs[1:], **rates),
    ]
    for _ in range(4):
        for one, other in zip(ours, theirs, strict=True):
            one.grad = torch.randn_like(one)
            other.grad = one.grad.clone()
        for optimiser in optimisers:
            optimiser.step()
    # torch's works in bfloat16.
    assert (ours[0] - theirs[0]).norm() < 0.05 * (theirs[0] - start[0]).norm()
    assert_close(ours[1], theirs[1])
