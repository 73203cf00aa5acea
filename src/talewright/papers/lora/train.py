"""Training by any of the four methods, on the cross-entropy of a story's tokens given its prompt."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from talewright.errors import StoryError
from talewright.papers.lora import config
from talewright.papers.lora.config import TuningSettings
from talewright.papers.lora.data import Passage, Sample, split_passages
from talewright.papers.lora.inference import add_prefix, add_prompt, save_tuned
from talewright.papers.lora.model import add_lora
from talewright.research.training.loop import train_loop
from talewright.research.training.objective import Objective
from talewright.research.training.run import Run
from talewright.runtime.checkpoints import read_checkpoint
from talewright.runtime.engines import Request
from talewright.runtime.engines.transformers import TransformersEngine
from talewright.runtime.hardware import has_bfloat16
from talewright.runtime.language_model import LanguageModel
from talewright.runtime.model_files import checkpoint_folder
from talewright.runtime.progress import progress
from talewright.writing.brief import Brief
from talewright.writing.prompts import FIRST_WORDS, story_prompt

# Batching does not speed up a CPU, so a small micro-batch saves it padding and memory. A GPU needs more.
_CPU_MICRO_BATCH_TOKENS, _GPU_MICRO_BATCH_TOKENS = 400, 8192
# A smaller model is loaded in float32: the memory saved is not worth upcasting its weights at each use.
_LARGE_BYTES = 10**9
# An upcast block of this many weights is still in the CPU's cache when it is used.
_UPCAST_BLOCK_WEIGHTS = 2**20
_SAMPLE_PREMISE = "A small goat wants to cross the river"


class StoryLoss(Objective[Passage]):
    """The summed negative log-likelihood of the passages' scored tokens."""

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
        on_cpu = self.model.network.device.type == "cpu"
        max_tokens = _CPU_MICRO_BATCH_TOKENS if on_cpu else _GPU_MICRO_BATCH_TOKENS
        remaining = sorted(examples, key=lambda passage: -passage.length)
        while remaining:
            count = max(max_tokens // remaining[0].length, 1)
            yield remaining[:count]
            remaining = remaining[count:]


def fit(
    training: Sequence[Sample], validation: Sequence[Sample], settings: TuningSettings, run: Run
) -> LanguageModel:
    if Path(settings.writer) == run.folder.resolve():
        raise StoryError(
            f"{run.folder} is the writer itself, which has to stay as it is. Choose another folder."
        )
    used = (*training, *validation)
    # A writer that was itself tuned has also seen its own training data.
    inherited = earlier.trained_on if (earlier := read_checkpoint(Path(settings.writer))) else ()
    fingerprints = [*inherited, *(each for story in used for each in story.fingerprints)]
    run.register_data(len(training), fingerprints, repr(used))
    with run.downloading():
        folder = checkpoint_folder(settings.writer)
    model = _load(folder, settings, run.accelerator.device)
    if settings.sample_tokens:
        start = run.elapsed()
        run.samples["before"] = _sample(model, settings, run)
        run.budget -= run.elapsed() - start  # Reserve as long for the second sample.
    add_adapter(model, settings)

    def passages(stories: Sequence[Sample]) -> list[Passage]:
        return [each for story in stories for each in split_passages(model, story, settings.passage_tokens)]

    save = partial(run.save_checkpoint, partial(save_tuned, model))
    train_loop(
        run, "tuning", StoryLoss(model), passages(training), passages(validation), settings, on_best=save
    )
    if settings.sample_tokens:
        run.samples["after"] = _sample(model, settings, run)
    return model


def _load(folder: Path, settings: TuningSettings, device: torch.device) -> LanguageModel:
    """Load the base model. On a CPU a large frozen one keeps its 16-bit weights, which halves the memory."""
    is_large = sum(file.stat().st_size for file in folder.glob("*.safetensors")) > _LARGE_BYTES
    if is_large and device.type == "cpu" and not isinstance(settings, config.FullSettings):
        model = LanguageModel.load(folder, settings.writer)
        # T5 casts its activations to the dtype of the next layer's weight, so it needs float32 weights.
        if not model.is_encoder_decoder:
            can_autocast = model.network.dtype == torch.bfloat16 and isinstance(settings, config.LoraSettings)
            if not (can_autocast and has_bfloat16(device)):
                _compute_in_float32(model.network)
            return model
    return LanguageModel.load(folder, settings.writer, torch.float32).to(device)


def add_adapter(model: LanguageModel, settings: TuningSettings) -> None:
    """Attach a new adapter of the settings' method and freeze the rest. Full tuning changes nothing."""
    is_recurrent = set(getattr(model.network.config, "layer_types", None) or ()) == {"linear_attention"}
    if is_recurrent and not isinstance(settings, config.FullSettings):
        raise StoryError(f"{model.name} is a recurrent model, which takes no adapter. Give --method full.")
    if isinstance(settings, config.LoraSettings):
        targets = [target.strip() for target in settings.targets.split(",")]
        blocks = getattr(model.network.config, "num_hidden_layers", 0)
        first_block = round(settings.untuned * blocks)
        add_lora(model.network, targets, settings.rank, settings.alpha, settings.dropout, first_block)
        if model.network.get_input_embeddings().weight.dtype == torch.bfloat16:
            _compute_in_bfloat16(model.network)
    elif isinstance(settings, config.PrefixSettings):
        add_prefix(model, settings.tokens, settings.hidden, encoder=settings.encoder_prefix)
    elif isinstance(settings, config.PromptSettings):
        add_prompt(model, settings.tokens)


def _sample(model: LanguageModel, settings: TuningSettings, run: Run) -> str:
    request = Request(
        story_prompt(Brief(_SAMPLE_PREMISE)), FIRST_WORDS, run.recipe.seed, settings.sample_tokens
    )
    with progress("Writing a sample", 1, hidden=not run.is_main) as advance:
        return TransformersEngine(model.eval(), model.name).generate([request], advance)[0]


def _compute_in_bfloat16(network: Any) -> None:
    """Run the network under bfloat16 autocast. Trainable weights are float32, to keep small updates."""
    for weight in network.parameters():
        if weight.requires_grad:
            weight.data = weight.data.float()
    # Given a non-contiguous input, torch would copy the LM head's weight, which takes a fifth of a step.
    network.get_output_embeddings().register_forward_pre_hook(
        lambda _, inputs: inputs[0].clone(memory_format=torch.contiguous_format)
    )
    network.forward = torch.autocast("cpu", torch.bfloat16)(network.forward)


def _compute_in_float32(network: Any) -> None:
    """Freeze the network and cast it to float32, except the weight matrices of its inner linear layers."""
    network.requires_grad_(False)
    for layer in network.modules():
        stays_half = type(layer) is nn.Linear and layer is not network.get_output_embeddings()
        if stays_half:
            layer.__class__ = _HalfStoredLinear
        for name, weight in layer.named_parameters(recurse=False):
            if not stays_half or name != "weight":
                weight.data = weight.data.float()


class _HalfStoredLinear(nn.Linear):
    """A frozen linear layer that stores its weight in 16 bits and computes in float32."""

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = _UpcastMatmul.apply(inputs.flatten(0, -2), self.weight)  # type: ignore[no-untyped-call]
        outputs = outputs.view(*inputs.shape[:-1], -1)
        return outputs if self.bias is None else outputs + self.bias


class _UpcastMatmul(torch.autograd.Function):
    """x Wᵀ, upcasting W a block of rows at a time. Plain autograd would keep every block for backward."""

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor) -> Tensor:
        ctx.save_for_backward(weight)
        return torch.cat([inputs @ block.to(inputs.dtype).T for block in _blocks(weight)], dim=1)

    @staticmethod
    def backward(ctx: Any, grad_output: Tensor) -> tuple[Tensor, None]:
        (weight,) = ctx.saved_tensors
        grad_input, blocks = grad_output.new_zeros(len(grad_output), weight.shape[1]), _blocks(weight)
        for block, grad in zip(blocks, torch.split(grad_output, len(blocks[0]), dim=1), strict=True):
            grad_input.addmm_(grad, block.to(grad.dtype))
        return grad_input, None


def _blocks(weight: Tensor) -> tuple[Tensor, ...]:
    return torch.split(weight, max(_UPCAST_BLOCK_WEIGHTS // weight.shape[1], 256))
