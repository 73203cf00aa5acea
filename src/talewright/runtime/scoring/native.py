"""Scoring on llama.cpp as compiled for this processor, which reads a whole tree of texts in one pass."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import llama_cpp as llama
import numpy as np
from numpy.typing import NDArray

from talewright.errors import StoryError
from talewright.runtime.engines.llama_library import load_model, new_context, tokenize
from talewright.runtime.scoring.base import BRANCHES, ROOM, Scorer, Tree


class NativeScorer(Scorer):
    def __init__(self, path: Path) -> None:
        with ExitStack() as resources:
            model = load_model(path)
            resources.callback(llama.llama_model_free, model)
            self._vocabulary = llama.llama_model_get_vocab(model)
            self._context = new_context(model, ROOM, ROOM, BRANCHES)
            resources.callback(llama.llama_free, self._context)
            self._batch = llama.llama_batch_init(ROOM, 0, BRANCHES)
            resources.callback(llama.llama_batch_free, self._batch)
            self._resources = resources.pop_all()

    def close(self) -> None:
        self._resources.close()

    def encode(self, text: str) -> list[int]:
        return tokenize(self._vocabulary, text, special=False)

    @property
    def start(self) -> int | None:
        wanted = llama.llama_vocab_get_add_bos(self._vocabulary)
        return llama.llama_vocab_bos(self._vocabulary) if wanted else None

    def logits(self, tree: Tree, nodes: Sequence[int]) -> Iterator[NDArray[np.float32]]:
        batch, wanted = self._batch, set(nodes)
        batch.n_tokens = len(tree.tokens)
        for node, token in enumerate(tree.tokens):
            batch.token[node], batch.n_seq_id[node], batch.logits[node] = token, 0, node in wanted
        # A token belongs to the sequence of every branch that passes through it.
        for sequence, branch in enumerate(tree.branches):
            for position, node in enumerate(branch):
                batch.pos[node] = position
                batch.seq_id[node][batch.n_seq_id[node]] = sequence
                batch.n_seq_id[node] += 1
        llama.llama_memory_clear(llama.llama_get_memory(self._context), False)
        if status := llama.llama_decode(self._context, batch):
            raise StoryError(f"llama.cpp could not score with this model (status {status}). Try another.")
        size = (llama.llama_vocab_n_tokens(self._vocabulary),)
        for node in nodes:
            yield np.ctypeslib.as_array(llama.llama_get_logits_ith(self._context, node), size)
