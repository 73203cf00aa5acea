"""Our adapters against PEFT's, in float64."""

import peft
import pytest
import torch
from tiny import ARCHITECTURES
from torch.nn.functional import cross_entropy

from talewright import StoryError
from talewright.papers.lora.config import LoraSettings, PrefixSettings, PromptSettings
from talewright.papers.lora.inference import add_prefix, attach_adapter, save_tuned
from talewright.papers.lora.model import LoraLayer, add_lora
from talewright.papers.lora.train import add_adapter
from talewright.runtime.adapters import read_adapter
from talewright.runtime.engines import Request
from talewright.runtime.engines.transformers import TransformersEngine
from talewright.runtime.language_model import LanguageModel, token_nll

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:peft", "ignore::FutureWarning")

PROMPT, REPLY = [5, 80, 31, 7, 200], [44, 9, 120, 61]
OURS = {
    "lora": LoraSettings(rank=3, alpha=7),
    "prefix": PrefixSettings(tokens=3, hidden=8),
    "prompt": PromptSettings(tokens=3),
}
THEIRS = {
    "lora": lambda task: peft.LoraConfig(task, r=3, lora_alpha=7, target_modules="all-linear"),
    "prefix": lambda task: peft.PrefixTuningConfig(task, num_virtual_tokens=3, prefix_projection=True),
    "prompt": lambda task: peft.PromptTuningConfig(task, num_virtual_tokens=3, num_transformer_submodules=1),
}


def load(folder):
    return LanguageModel.load(folder, folder.name, torch.float64)


def as_if_trained(model):
    torch.manual_seed(1)
    for weight in model.parameters():
        if weight.requires_grad:
            weight.data += 0.2 * torch.randn_like(weight)
    return model.eval()


def ours(model):
    return model.eval().logits([PROMPT], [REPLY], len(REPLY))


def theirs(model):
    if model.config.is_encoder_decoder:
        inputs = {"input_ids": [PROMPT], "decoder_input_ids": [[0, *REPLY[:-1]]]}
    else:
        inputs = {"input_ids": [PROMPT + REPLY[:-1]]}
    tensors = {name: torch.tensor(rows) for name, rows in inputs.items()}
    mask = torch.ones_like(tensors["input_ids"])
    return model.eval()(**tensors, attention_mask=mask).logits[:, -len(REPLY) :]


def assert_same(one, other, tolerance=1e-11):
    assert one.dtype == other.dtype == torch.float64
    torch.testing.assert_close(one, other, atol=tolerance, rtol=0)


def assert_differ(one, other):
    assert (one - other).abs().max() > 1e-2


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("kind", OURS)
def test_peft_computes_what_we_do_from_our_files(kind, architecture, writers, tmp_path):
    model = load(writers[architecture])
    plain = ours(model)
    add_adapter(model, OURS[kind])
    save_tuned(as_if_trained(model), tmp_path)
    peer = peft.PeftModel.from_pretrained(load(writers[architecture]).network, tmp_path)
    # PEFT reads a prefix or a soft prompt into float32.
    assert_same(ours(model), theirs(peer), 1e-11 if kind == "lora" else 1e-5)
    assert_differ(ours(model), plain)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("kind", THEIRS)
def test_we_compute_what_peft_does_from_its_files(kind, architecture, writers, tmp_path):
    model = load(writers[architecture])
    config = THEIRS[kind](None)
    config.task_type = "SEQ_2_SEQ_LM" if model.is_encoder_decoder else "CAUSAL_LM"
    peer = as_if_trained(peft.get_peft_model(load(writers[architecture]).network, config).double())
    peer.save_pretrained(tmp_path)
    attach_adapter(model, read_adapter(tmp_path))
    assert_same(ours(model), theirs(peer))


@pytest.mark.parametrize(
    ("architecture", "options"),
    [
        ("gpt2", {"target_modules": ["c_attn", "c_fc"], "fan_in_fan_out": True}),
        ("gpt2", {"target_modules": ["attn.c_proj"], "fan_in_fan_out": True}),  # Square, so it could hide.
        ("llama", {"target_modules": r".*\.1\..*_proj", "use_rslora": True}),
        ("llama", {"rank_pattern": {"q_proj": 2}, "alpha_pattern": {r"0\.self_attn\.v_proj": 20}}),
        ("t5", {}),
    ],
)
def test_merging_changes_nothing_and_unmerging_restores_the_base(architecture, options, writers, tmp_path):
    model = load(writers[architecture])
    config = peft.LoraConfig(r=3, lora_alpha=7, **options)
    peer = as_if_trained(peft.get_peft_model(load(writers[architecture]).network, config))
    peer.save_pretrained(tmp_path)
    layers = attach_adapter(model, read_adapter(tmp_path))
    before = {name: layer.weight.clone() for name, layer in layers.items()}
    assert_same(ours(model), theirs(peer))
    merged = peer.merge_and_unload()
    for name, layer in layers.items():
        layer.merge()
        layer.merge()
        assert_same(layer.weight, merged.get_submodule(name).weight)
    assert_same(ours(model), theirs(merged))
    for name, layer in layers.items():
        layer.unmerge()
        assert_same(layer.weight, before[name])
    assert_same(ours(model), theirs(merged))


def test_dropout_touches_only_the_update_and_only_in_training():
    torch.manual_seed(0)
    layer, inputs = LoraLayer(torch.nn.Linear(6, 5), 2, 3.5, dropout=0.5).double(), torch.randn(4, 6).double()
    assert_same(layer(inputs), layer.base(inputs))
    layer.up.data.normal_()
    expected = layer.base(inputs) + 3.5 * inputs @ (layer.up @ layer.down).T
    assert_differ(layer(inputs), expected)
    assert_same(layer.eval()(inputs), expected)


def test_targets_are_whole_parts_of_a_name(writers):
    added = add_lora(load(writers["t5"]).network, ["o", "0.SelfAttention.q"], 2, 4)
    assert {name.rpartition(".")[2] for name in added} == {"o", "q"}  # Not "wo".
    assert len(added) == 6 + 4
    assert len(add_lora(load(writers["llama"]).network, ["query-value"], 2, 4)) == 2 * 2
    with pytest.raises(StoryError, match='called "vproj"'):
        add_lora(load(writers["llama"]).network, ["q_proj", "vproj"], 2, 4)


@pytest.mark.parametrize("architecture", ["t5", "bart"])
def test_an_encoder_prefix_reaches_every_layer_and_is_saved(architecture, writers, tmp_path):
    model = load(writers[architecture])
    add_prefix(model, 3, 0)
    decoder_only = ours(model)
    add_prefix(model, 3, 0, encoder=True)
    assert_differ(ours(model), decoder_only)
    ours(model).sum().backward()
    assert model.encoder_prefix.table.grad.view(3, 4, -1).abs().amax(2).min() > 0  # Each key and value.
    save_tuned(as_if_trained(model), tmp_path)
    again = load(writers[architecture])
    attach_adapter(again, read_adapter(tmp_path))
    assert_same(ours(again), ours(model))


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("kind", OURS)
def test_a_padded_batch_scores_and_writes_as_each_row_does_alone(kind, architecture, writers):
    model = load(writers[architecture])
    add_adapter(model, PrefixSettings(tokens=3, encoder_prefix=True) if kind == "prefix" else OURS[kind])
    as_if_trained(model)
    prompts, replies, counts = [PROMPT, PROMPT[:2], PROMPT[1:]], [REPLY[:2], REPLY * 2, REPLY], [2, 3, 1]
    alone = [
        cross_entropy(
            model.logits([prompt], [reply], count)[0], torch.tensor(reply[-count:]), reduction="sum"
        )
        for prompt, reply, count in zip(prompts, replies, counts, strict=True)
    ]
    # Some layers of transformers work in float32 whatever they are given.
    assert_same(model.nll(prompts, replies, counts), torch.stack(alone), 1e-5)

    requests = [Request(text, "Hush", max_tokens=4, temperature=0) for text in ("A hen", "Where is my hat?")]
    for request, written in zip(requests, TransformersEngine(model, "tiny").generate(requests), strict=True):
        prompt, reply = model.encode_prompt(request.prompt, request.prefill)
        for _ in range(4):
            reply.append(int(model.logits([prompt], [[*reply, 0]], 1).argmax()))
        assert written == model.tokenizer.decode(reply).partition("<end>")[0]


@pytest.mark.parametrize("seed", range(5))
def test_surprise_and_its_gradient_are_torchs_cross_entropy(seed):
    torch.manual_seed(seed)
    logits = (torch.randn(3, 4, 50, dtype=torch.float64) * 10**seed).requires_grad_()
    wanted, weights = torch.randint(50, (3, 4)), torch.randn(3, 4)
    found, expected = token_nll(logits * 1, wanted), cross_entropy(logits.mT, wanted, reduction="none")
    assert_same(found, expected)
    assert_same(*(torch.autograd.grad((loss * weights).sum(), logits)[0] for loss in (found, expected)))
