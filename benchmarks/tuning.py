"""Tuning's speed and memory beside PEFT's, and LoRA's cost on llama.cpp, in one run.

python benchmarks/tuning.py STORYBOOKS [--only step|whole|default]

Needs the models and test extras, and Linux or macOS.
"""

import argparse
import json
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median

import peft
import torch
from processes import timed

from talewright.papers.lora.config import LoraSettings
from talewright.papers.lora.data import Passage, read_stories, split_passages, split_stories
from talewright.papers.lora.train import add_adapter
from talewright.runtime.engines import Request, open_engine
from talewright.runtime.language_model import LanguageModel
from talewright.runtime.model_files import checkpoint_folder

SMALL_WRITER = "HuggingFaceTB/SmolLM2-135M-Instruct"
STORIES, ROUNDS, TOKENS_WRITTEN = 30, 5, 30
SETTINGS = LoraSettings()

# It is handed the passages that we train on, ready cut, and validates and saves when we do.
TRAINER = """
import json, sys, torch, peft, transformers as hf
folder, file, output, batch, rank, alpha = *sys.argv[1:4], *map(int, sys.argv[4:])
training, validation = json.load(open(file))
model = hf.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
config = peft.LoraConfig(task_type="CAUSAL_LM", r=rank, lora_alpha=alpha, target_modules="all-linear")
settings = hf.TrainingArguments(
    output, num_train_epochs=1, per_device_train_batch_size=batch, per_device_eval_batch_size=batch,
    eval_strategy="epoch", eval_on_start=True, save_strategy="epoch", report_to="none", use_cpu=True,
)
padding = hf.DataCollatorForSeq2Seq(hf.AutoTokenizer.from_pretrained(folder))
hf.Trainer(peft.get_peft_model(model, config), settings, padding, training, validation).train()
"""


def small_writer() -> LanguageModel:
    return LanguageModel.load(checkpoint_folder(SMALL_WRITER), SMALL_WRITER, torch.float32)


def to_features(passage: Passage) -> dict[str, list[int]]:
    tokens = passage.prompt + passage.reply
    labels = [-100] * (len(tokens) - passage.scored) + tokens[-passage.scored :]
    return {"input_ids": tokens, "attention_mask": [1] * len(tokens), "labels": labels}


def median_seconds(*actions: Callable[[], object]) -> list[float]:
    """Return each action's median seconds. They take turns, after a round to warm up."""

    def seconds(action: Callable[[], object]) -> float:
        start = time.perf_counter()
        action()
        return time.perf_counter() - start

    rounds = [list(map(seconds, actions)) for _ in range(1 + ROUNDS)]
    return list(map(median, zip(*rounds[1:], strict=True)))


def step(stories: Path, scratch: Path) -> None:
    """The batch is one passage, so that padding plays no part."""
    model = small_writer()
    add_adapter(model, SETTINGS)
    config = peft.LoraConfig(r=SETTINGS.rank, lora_alpha=SETTINGS.alpha, target_modules="all-linear")
    peer = peft.get_peft_model(small_writer().network, config)
    cut = [
        each
        for story in read_stories(stories)
        for each in split_passages(model, story, SETTINGS.passage_tokens)
    ]
    passage = sorted(cut, key=lambda each: each.length)[len(cut) // 2]
    inputs = {name: torch.tensor([row]) for name, row in to_features(passage).items()}

    def stepper(module: torch.nn.Module, loss: Callable[[], torch.Tensor]) -> Callable[[], object]:
        optimiser = torch.optim.AdamW([w for w in module.train().parameters() if w.requires_grad], fused=True)
        return lambda: (loss().backward(), optimiser.step(), optimiser.zero_grad())

    ours, theirs = median_seconds(
        stepper(model, lambda: model.nll(*zip(passage, strict=True)).sum()),
        stepper(peer, lambda: peer(**inputs).loss),
    )
    print(f"step / PEFT's: {ours / theirs:.2f} ({ours:.2f} s and {theirs:.2f} s)")


def whole(stories: Path, scratch: Path) -> None:
    model = small_writer()
    parts = [
        [each for story in part for each in split_passages(model, story, SETTINGS.passage_tokens)]
        for part in split_stories(read_stories(stories), SETTINGS.held_out, stories)
    ]
    tokens = sum(passage.scored for passage in parts[0])
    (file := scratch / "passages.json").write_text(
        json.dumps([list(map(to_features, part)) for part in parts]), encoding="utf-8"
    )

    def train(method: str) -> tuple[float, float]:
        command = ["-m", "talewright", "train", method, "--data", stories, "-o", scratch / method]
        return timed(*command, "--set", f"writer={SMALL_WRITER}", "--set", "epochs=1")

    ours, memory = train("lora")
    print(f"LoRA: {tokens} story tokens, {tokens / ours:.0f} a second, {memory:.2f} GB", flush=True)
    places = (checkpoint_folder(SMALL_WRITER), file, scratch / "peer")
    theirs, peak = timed("-c", TRAINER, *places, SETTINGS.batch_size, SETTINGS.rank, int(SETTINGS.alpha))
    print(f"Trainer: {tokens / theirs:.0f} a second, {peak:.2f} GB")
    print(f"tokens a second / the Trainer's: {theirs / ours:.2f}", flush=True)
    _, full = train("full")
    print(f"memory / full tuning's: {memory / full:.2f} ({memory:.2f} GB and {full:.2f} GB)")


def default(stories: Path, scratch: Path) -> None:
    """Every step takes the same memory but for its passages' length, so three steps stand for the run."""
    _, memory = timed("-m", "talewright", "tune", stories, "-o", scratch / "voice", "--set", "steps=3")
    print(f"tuning the default writer, GB: {memory:.2f}", flush=True)
    with closing(open_engine()) as plain, closing(open_engine(adapter=scratch / "voice")) as tuned:
        endless = {"<|im_end|>": -100.0}
        drafts = [
            Request("Tell a story.", "Once", seed, TOKENS_WRITTEN, logit_bias=endless) for seed in range(4)
        ]
        without, with_lora = median_seconds(partial(plain.generate, drafts), partial(tuned.generate, drafts))
    print(f"writing with LoRA / without: {with_lora / without:.2f} ({with_lora:.1f} s and {without:.1f} s)")


def main() -> None:
    parts = {part.__name__: part for part in (step, whole, default)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("storybooks", type=Path, help="the folder that holds asp/ and pb/")
    parser.add_argument("--only", choices=parts)
    options = parser.parse_args()
    paths = sorted(options.storybooks.glob("*/en/[0-9]*.md"))
    with tempfile.TemporaryDirectory() as scratch:
        (stories := Path(scratch, "stories")).mkdir()
        for path in paths[:: len(paths) // STORIES][:STORIES]:
            shutil.copy(path, stories)
        for name in [options.only] if options.only else parts:
            parts[name](stories, Path(scratch))


if __name__ == "__main__":
    main()
