"""The Unimodal baseline for text: GPT-2, tuned to fill the gap from the other pages' words alone."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import torch

from talewright.papers.aesop.data import stories_to_learn
from talewright.papers.aesop.infill import InfillSettings
from talewright.papers.aesop.panels import GAP_PLACES, Board, Window, every_page, window_at
from talewright.papers.aesop.trials import chance_for
from talewright.papers.lora.data import Passage
from talewright.papers.lora.inference import load_writer, save_tuned
from talewright.papers.lora.train import StoryLoss, add_adapter
from talewright.research.layers.vocabulary import first_words
from talewright.research.training.loop import train_loop
from talewright.research.training.run import Run
from talewright.runtime.engines import Request
from talewright.runtime.engines.transformers import TransformersEngine
from talewright.runtime.hardware import best_device
from talewright.runtime.language_model import LanguageModel
from talewright.runtime.model_files import checkpoint_folder
from talewright.runtime.progress import batches, progress

_CONTEXT_WORDS, _PAGE_WORDS, _LONGEST = 50, 120, 70
_MOST_FOR_VALIDATION = 40


class Infiller:
    config = None
    """It knows no objects, so any art will do."""

    def __init__(self, model: LanguageModel) -> None:
        self.model = model

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(load_writer("lora", str(folder)).to(best_device()))

    def save(self, folder: Path) -> None:
        save_tuned(self.model, folder)

    def passage(self, window: Window) -> Passage:
        prompt, _ = self.model.encode_prompt(_asked(window))
        reply = [
            *self.model.encode(_line(window.wanted.text, _PAGE_WORDS)),
            self.model.tokenizer.eos_token_id,
        ]
        return Passage(prompt, reply, len(reply))

    def write(self, windows: Sequence[Window], count: int, seed: int) -> list[list[str]]:
        asked = [_asked(window) for window in windows for _ in range(count)]
        requests = [Request(text, seed=seed + place, max_tokens=_LONGEST) for place, text in enumerate(asked)]
        with progress("Writing", 1) as advance:
            texts = TransformersEngine(self.model, self.model.name).generate(requests, advance)
        return list(map(list, batches(texts, count)))

    @torch.inference_mode()
    def misfits(self, windows: Sequence[Window]) -> list[float]:
        return [float(StoryLoss(self.model)([self.passage(window)])) for window in windows]


def fit(data: Path, settings: InfillSettings, run: Run) -> Infiller:
    lessons = stories_to_learn(data, settings.held_out, run)
    with run.downloading():
        folder = checkpoint_folder(settings.writer)
    infiller = Infiller(LanguageModel.load(folder, settings.writer, torch.float32))
    add_adapter(infiller.model, settings)

    def passages(boards: Sequence[Board]) -> list[Passage]:
        return [
            infiller.passage(window_at(each.board, each.gap, chance_for(each).choice(GAP_PLACES)))
            for each in every_page(boards)
        ]

    validation = passages(lessons.validation)
    validation = validation[:: -(-len(validation) // _MOST_FOR_VALIDATION)]
    training = passages(lessons.training)
    loss = StoryLoss(infiller.model)
    train_loop(run, "infilling", loss, training, validation, settings, on_best=run.checkpointer(infiller))
    return infiller


def _asked(window: Window) -> str:
    panels = window.board.panels
    return "\n".join(
        "___" if page == window.gap else _line(panels[page].text, _CONTEXT_WORDS) for page in window.pages
    )


def _line(text: str, most: int) -> str:
    return " ".join(first_words(text, most).split())
