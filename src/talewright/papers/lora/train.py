"""The loss that tuning lowers and perplexity reports: of a story's tokens, given the request for it."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from talewright.errors import StoryError
from talewright.papers.lora.config import (
    FullSettings,
    LoraSettings,
    PrefixSettings,
    PromptSettings,
    TuningSettings,
)
from talewright.papers.lora.data import Passage, StoryExample, split_passages
from talewright.papers.lora.inference import add_prefix, add_prompt, save_tuned
from talewright.papers.lora.model import add_lora
from talewright.research.training.loop import train_loop
from talewright.research.training.objective import Objective
from talewright.research.training.run import Run
from talewright.runtime.checkpoints import read_checkpoint
from talewright.runtime.engines import Request
from talewright.runtime.engines.transformers import TransformersEngine
from talewright.runtime.language_model import LanguageModel
from talewright.runtime.model_files import checkpoint_folder
from talewright.runtime.progress import progress
from talewright.writing.brief import Brief
from talewright.writing.prompts import FIRST_WORDS, story_prompt

# A CPU is as fast on one passage as on many, and is spared their padding and memory. A GPU is not.
_TOKENS_AT_ONCE_ON_A_CPU, _TOKENS_AT_ONCE = 400, 8192


class StoryLoss(Objective[Passage]):
    def __init__(self, model: LanguageModel) -> None:
        super().__init__()
        self.model = model

    def forward(self, examples: Sequence[Passage]) -> torch.Tensor:
        return self.model.nll(*zip(*examples, strict=True)).sum()

    def num_terms(self, example: Passage) -> int:
        return example.scored

    def cost(self, example: Passage) -> float:
        return example.length

    def micro_batches(self, examples: Sequence[Passage]) -> Iterator[Sequence[Passage]]:
        most = _TOKENS_AT_ONCE_ON_A_CPU if self.model.network.device.type == "cpu" else _TOKENS_AT_ONCE
        left = sorted(examples, key=lambda passage: -passage.length)
        while left:
            count = max(most // left[0].length, 1)
            yield left[:count]
            left = left[count:]


# MERGED Tuning a writer, by any of the four methods.

_SAMPLE_PREMISE = "A small goat wants to cross the river"
# Below this, memory is not worth the time that widening weights at each use takes.
_LARGE_BYTES = 10**9


def fit(
    training: Sequence[StoryExample], validation: Sequence[StoryExample], settings: TuningSettings, run: Run
) -> LanguageModel:
    if Path(settings.writer) == run.folder.resolve():
        raise StoryError(
            f"{run.folder} is the writer itself, which has to stay as it is. Choose another folder."
        )
    used = (*training, *validation)
    earlier = read_checkpoint(Path(settings.writer))
    seen = [
        *(earlier.trained_on if earlier else ()),
        *(mark for story in used for mark in story.fingerprints),
    ]
    run.register_data(len(training), seen, repr(used))
    with run.downloading():
        folder = checkpoint_folder(settings.writer)
    model = _load(folder, settings, run.accelerator.device)
    if settings.sample_tokens:
        start = run.elapsed()
        run.samples["before"] = _sample(model, settings, run)
        run.budget -= run.elapsed() - start  # For the sample after.
    add_adapter(model, settings)

    def cut(stories: Sequence[StoryExample]) -> list[Passage]:
        return [
            passage for story in stories for passage in split_passages(model, story, settings.passage_tokens)
        ]

    keep = partial(run.save_checkpoint, partial(save_tuned, model))
    train_loop(run, "tuning", StoryLoss(model), cut(training), cut(validation), settings, on_best=keep)
    if settings.sample_tokens:
        run.samples["after"] = _sample(model, settings, run)
    return model


def _load(folder: Path, settings: TuningSettings, device: torch.device) -> LanguageModel:
    is_large = sum(file.stat().st_size for file in folder.glob("*.safetensors")) > _LARGE_BYTES
    if is_large and device.type == "cpu" and not isinstance(settings, FullSettings):
        model = LanguageModel.load(folder, settings.writer)
        # T5 rounds its activations to the type of the next layer's weight.
        if not model.is_encoder_decoder:
            rounds = model.network.dtype == torch.bfloat16 and isinstance(settings, LoraSettings)
            if not (rounds and has_bfloat16()):
                compute_in_float32(model.network)
            return model
    return LanguageModel.load(folder, settings.writer, torch.float32).to(device)


def add_adapter(model: LanguageModel, settings: TuningSettings) -> None:
    """Leave trainable only what the settings' method trains."""
    is_recurrent = set(getattr(model.network.config, "layer_types", None) or ()) == {"linear_attention"}
    if is_recurrent and not isinstance(settings, FullSettings):
        raise StoryError(f"{model.name} is a recurrent model, which takes no adapter. Give --method full.")
    if isinstance(settings, LoraSettings):
        targets = [target.strip() for target in settings.targets.split(",")]
        blocks = getattr(model.network.config, "num_hidden_layers", 0)
        first_block = round(settings.untuned * blocks)
        add_lora(model.network, targets, settings.rank, settings.alpha, settings.dropout, first_block)
        if model.network.get_input_embeddings().weight.dtype == torch.bfloat16:
            compute_in_bfloat16(model.network)
    elif isinstance(settings, PrefixSettings):
        add_prefix(model, settings.tokens, settings.hidden, encoder=settings.encoder_prefix)
    elif isinstance(settings, PromptSettings):
        add_prompt(model, settings.tokens)


def _sample(model: LanguageModel, settings: TuningSettings, run: Run) -> str:
    request = Request(
        story_prompt(Brief(_SAMPLE_PREMISE)), FIRST_WORDS, run.recipe.seed, settings.sample_tokens
    )
    with progress("Writing a sample", 1, hidden=not run.is_main) as advance:
        return TransformersEngine(model.eval(), model.name).generate([request], advance)[0]


# A block of this many weights is still in the processor's cache when it is used.
_WEIGHTS_AT_ONCE = 2**20


class HalfStoredLinear(nn.Linear):
    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = _Widening.apply(inputs.flatten(0, -2), self.weight)  # type: ignore[no-untyped-call]
        outputs = outputs.view(*inputs.shape[:-1], -1)
        return outputs if self.bias is None else outputs + self.bias


def compute_in_float32(network: Any) -> None:
    """Freeze a model, and widen all its weights but those of its inner linear layers."""
    network.requires_grad_(False)
    for layer in network.modules():
        is_kept = type(layer) is nn.Linear and layer is not network.get_output_embeddings()
        if is_kept:
            layer.__class__ = HalfStoredLinear
        for name, weight in layer.named_parameters(recurse=False):
            if not is_kept or name != "weight":
                weight.data = weight.data.float()


def has_bfloat16() -> bool:
    """Tell whether the processor multiplies bfloat16 itself, which is several times as fast as float32."""
    return bool(torch.cpu._is_avx512_bf16_supported())


def compute_in_bfloat16(network: Any) -> None:
    """Round sums to the frozen weights' 16 bits. Those that are trained keep all 32, for small steps."""
    for weight in network.parameters():
        if weight.requires_grad:
            weight.data = weight.data.float()
    # Given a slice of the rows, torch would copy the whole word table, which takes a fifth of a step.
    network.get_output_embeddings().register_forward_pre_hook(
        lambda _, inputs: inputs[0].clone(memory_format=torch.contiguous_format)
    )
    network.forward = torch.autocast("cpu", torch.bfloat16)(network.forward)


class _Widening(torch.autograd.Function):
    """Left to itself, autograd would keep each widened block for the backward pass."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor) -> Tensor:
        context.save_for_backward(weight)
        return torch.cat([inputs @ block.to(inputs.dtype).T for block in _blocks(weight)], dim=1)

    @staticmethod
    def backward(context: Any, slopes: Tensor) -> tuple[Tensor, None]:
        (weight,) = context.saved_tensors
        total, blocks = slopes.new_zeros(len(slopes), weight.shape[1]), _blocks(weight)
        for block, part in zip(blocks, torch.split(slopes, len(blocks[0]), dim=1), strict=True):
            total.addmm_(part, block.to(slopes.dtype))
        return total, None


def _blocks(weight: Tensor) -> tuple[Tensor, ...]:
    rows = max(_WEIGHTS_AT_ONCE // weight.shape[1], 256)
    return tuple(weight[start : start + rows] for start in range(0, len(weight), rows))
