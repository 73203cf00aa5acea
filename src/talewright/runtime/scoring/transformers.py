"""Scoring on transformers, for the architectures that are not converted for llama.cpp."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from talewright.errors import StoryError
from talewright.runtime.engines import checkpoint_folder
from talewright.runtime.language_model import LanguageModel
from talewright.runtime.pretrained import best_device
from talewright.runtime.scoring.base import ROOM, Scorer, Tree


class TransformersScorer(Scorer):
    def __init__(self, name: str) -> None:
        self._model = LanguageModel.load(checkpoint_folder(name), name, torch.float32).to(best_device())
        if self._model.has_encoder:
            raise StoryError(
                f"{name} does not read from left to right. Choose a causal model, such as GPT-2."
            )
        self.room = int(min(ROOM, self._model.room))

    def close(self) -> None:
        vars(self).pop("_model", None)

    def encode(self, text: str) -> list[int]:
        return self._model.encode(text)

    @property
    def start(self) -> int | None:
        return next(iter(self._model.tokenizer.encode("")), None)

    @torch.inference_mode()
    def logits(self, tree: Tree, nodes: Sequence[int]) -> Iterator[NDArray[np.float32]]:
        network, left = self._model.network, set(nodes)
        # Branches are in the order of their nodes, so what each adds comes after all that is given already.
        for branch in tree.branches:
            tokens = torch.tensor([[tree.tokens[node] for node in branch]], device=network.device)
            places = [place for place, node in enumerate(branch) if node in left]
            left.difference_update(branch)
            yield from network(tokens, use_cache=False).logits[0, places].cpu().numpy()
