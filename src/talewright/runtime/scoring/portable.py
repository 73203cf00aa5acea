"""Scoring on the ready-made wheel, for machines with no compiler.

Its server gives no probabilities for a prompt, but it does give each token's last state. The model's own
word table turns those into logits here.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import gguf
import httpx2
import numpy as np
import xllamacpp
from numpy.typing import NDArray

from talewright.errors import StoryError, install_line
from talewright.runtime.engines.portable import server_settings, start_server
from talewright.runtime.scoring.base import ROOM, Scorer, Tree


class PortableScorer(Scorer):
    def __init__(self, path: Path) -> None:
        settings = server_settings(path)
        settings.n_ctx = settings.n_batch = settings.n_ubatch = 2 * ROOM
        settings.n_parallel, settings.embedding = 1, True
        settings.pooling_type = xllamacpp.llama_pooling_type.LLAMA_POOLING_TYPE_NONE
        self._server = start_server(settings)
        model = gguf.GGUFReader(path)
        # Other architectures scale or cap their logits.
        if model.fields["general.architecture"].contents() != "llama":
            raise StoryError(f"Scoring with {path} needs the compiled engine. Run: {install_line('native')}")
        tensors = {tensor.name: tensor for tensor in model.tensors}
        table = tensors.get("output.weight") or tensors["token_embd.weight"]
        self._words = gguf.dequantize(table.data, table.tensor_type)
        self._client = httpx2.Client(
            base_url=self._server.listening_address,
            headers={"Authorization": f"Bearer {settings.api_keys[0]}"},
            timeout=None,
            trust_env=False,  # A proxy must not see it.
        )

    def close(self) -> None:
        self._client.close()
        vars(self).pop("_server", None)

    def encode(self, text: str) -> list[int]:
        return list(self._ask("/tokenize", content=text, parse_special=False)["tokens"])

    @property
    def start(self) -> int | None:
        return next(iter(self._ask("/tokenize", content="", add_special=True)["tokens"]), None)

    def logits(self, tree: Tree, nodes: Sequence[int]) -> Iterator[NDArray[np.float32]]:
        states = np.empty((len(tree.tokens), self._words.shape[1]), np.float32)
        for branch in tree.branches:
            (reply,) = self._ask("/embedding", content=[[tree.tokens[node] for node in branch]])
            states[branch] = reply["embedding"]
        yield from states[list(nodes)] @ self._words.T

    def _ask(self, route: str, **body: object) -> Any:
        reply = self._client.post(route, json=body)
        if reply.is_error:
            raise StoryError(f"llama.cpp could not score with this model: {reply.text[:200]} Try another.")
        return reply.json()
