"""The networks' parts against plainer ways to the same numbers, and what each design may see."""

from dataclasses import replace

import pytest
import tiny
import torch
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence
from toy_aesop import write_aesop

from talewright.papers.aesop.encoder import BothWays
from talewright.papers.aesop.from_published import boards_of, pose_clusters
from talewright.papers.aesop.model import build
from talewright.papers.aesop.numbering import NAME, PLURAL
from talewright.papers.aesop.panels import window_at
from talewright.papers.aesop.settings import AesopShape, Config
from talewright.reading.corpus.aesop import read_aesop
from talewright.research.layers.functional import sample_top_p
from talewright.research.layers.vocabulary import BOS


@pytest.fixture(scope="module")
def boards(tmp_path_factory):
    stories = read_aesop(write_aesop(tmp_path_factory.mktemp("data") / "stories.json", 6))
    return boards_of(stories, pose_clusters(stories))


def network(boards, makes="picture", design="aesop", **shape):
    panels = [panel for board in boards for panel in board.panels]
    items = [item for panel in panels for item in (panel.picture.background, *panel.picture.items)]
    torch.manual_seed(0)
    description = Config(
        shape=AesopShape(width=8, **shape),
        makes=makes,
        design=design,
        art="published",
        words=(NAME, PLURAL, *sorted({word.text for panel in panels for word in panel.words})),
        objects={item.id: item.noun or "park" for item in items},
        poses=sorted({item.pose for item in items} - {None}),
        expressions=sorted({item.expression for item in items} - {None}),
        most_objects=15,
        pixel_width=8 * (design == "pixel"),
    )
    return build(description).eval()


def test_the_two_way_gru_is_torchs_own_on_packed_rows():
    torch.manual_seed(0)
    ours, theirs = BothWays(6), torch.nn.GRU(6, 3, batch_first=True, bidirectional=True)
    reverse = {f"{name}_reverse": weight for name, weight in ours.backward.state_dict().items()}
    theirs.load_state_dict(ours.onward.state_dict() | reverse)
    inputs, lengths = torch.randn(3, 5, 6), torch.tensor([5, 3, 1])
    real = torch.arange(5) < lengths[:, None]
    states, final = ours(inputs, real)
    packed, last = theirs(pack_padded_sequence(inputs, lengths, batch_first=True))
    torch.testing.assert_close(states[real], pad_packed_sequence(packed, True)[0][real], atol=1e-6, rtol=0)
    torch.testing.assert_close(final, torch.cat([*last], -1), atol=1e-6, rtol=0)


@pytest.mark.parametrize("makes", ["picture", "text"])
@pytest.mark.parametrize("design", ["aesop", "one-to-one", "pixel"])
def test_a_padded_batch_scores_as_each_window_alone(boards, makes, design, tmp_path):
    model = network(boards, makes, design, trunk=str(tiny.write_trunk(tmp_path)))
    windows = [window_at(board, number % 3, number // 2) for number, board in enumerate(boards)]
    alone = [loss for window in windows for loss in model.misfits([window])]
    assert model.misfits(windows) == pytest.approx(alone, rel=1e-5)


@pytest.mark.parametrize("copies", [True, False])
@torch.no_grad()
def test_choosing_step_by_step_gives_the_chances_that_are_trained(boards, copies):
    model = network(boards, copies=copies)
    memory, _ = model.read([window_at(boards[0], 2)])
    there = model.numbering.objects.to_ids(item.id for item in boards[0].panels[1].picture.items)
    tokens = torch.tensor([[BOS, there[0], there[1], there[0], there[0], 5]])
    inputs, table = model.encoder.vectors.identities(tokens), model.encoder.vectors.table()
    trained, state = model.chooser.surprises(inputs[:, :-1], tokens[:, 1:], memory, table)[0], None
    for step, surprise in enumerate(trained, 1):
        chances, state = model.chooser.chances(
            inputs[:, step - 1 : step], tokens[:, :step], memory, table, state
        )
        assert float(chances.sum()) == pytest.approx(1, abs=1e-5)
        assert float(-chances[0, tokens[0, step]].log()) == pytest.approx(float(surprise), abs=1e-4)


@pytest.mark.parametrize(
    ("makes", "design", "seen"),
    [
        ("picture", "aesop", {"own words", "other words", "other picture"}),
        ("picture", "unimodal", {"other picture"}),
        ("picture", "one-to-one", {"own words"}),
        ("text", "aesop", {"own picture", "other words", "other picture"}),
        ("text", "one-to-one", {"own picture"}),
    ],
)
@pytest.mark.parametrize("gap", [0, 1, 2])
@torch.no_grad()
def test_a_design_sees_just_what_it_should(boards, makes, design, seen, gap):
    model = network(boards, makes, design)

    def summary(page=0, **changes):
        panels = list(boards[0].panels)
        panels[page] = panels[page]._replace(**changes)
        return model.read([window_at(replace(boards[0], panels=panels), gap, gap)])[0].summary

    noticed = {
        f"{whose} {part}"
        for whose, page in {"own": gap, "other": 1 if gap != 1 else 0}.items()
        for part in ("words", "picture")
        if not summary(page, **{part: getattr(boards[1].panels[page], part)}).equal(summary())
    }
    assert noticed == seen


def test_the_nucleus_is_the_fewest_tokens_that_make_up_the_share():
    chances = torch.tensor([0.1, 0.5, 0.0, 0.15, 0.25]).expand(6000, -1) * 0.3
    drawn = sample_top_p(chances, 0.8, torch.Generator().manual_seed(0)).bincount(minlength=5) / 6000
    assert drawn.tolist() == pytest.approx([0, 0.5 / 0.9, 0, 0.15 / 0.9, 0.25 / 0.9], abs=0.02)
    assert drawn[0] == drawn[2] == 0
