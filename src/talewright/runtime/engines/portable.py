"""llama.cpp from a ready-made wheel, for machines with no compiler.

The wheel holds llama-server. It is called in this process, but always opens a loopback port too,
so that port is locked with a key that nobody is told.
"""

import secrets
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

import gguf
import httpx2
import numpy as np
import xllamacpp
from numpy.typing import NDArray

from talewright.errors import StoryError, install_line
from talewright.runtime.engines.base import (
    BATCH_SIZE,
    CONTEXT_TOKENS,
    DRY_ALLOWED_LENGTH,
    DRY_BASE,
    DRY_MULTIPLIER,
    MIN_P,
    TOP_K,
    Advance,
    Call,
    Engine,
    Request,
    context_overflow_error,
    kv_cache_size,
    serve_in_threads,
)
from talewright.runtime.engines.scoring import MAX_TOKENS, PrefixTree, Scorer
from talewright.runtime.hardware import thread_count
from talewright.runtime.model_files import gguf_load_error

# The server fails all that it is writing if its memory fills, so these guesses are on the safe side.
_BYTES_A_TOKEN, _TEMPLATE_TOKENS = 3, 50


def server_params(path: Path) -> Any:
    settings = xllamacpp.CommonParams()
    settings.model.path = str(path)
    settings.kv_unified = True
    settings.cache_ram_mib = 0
    settings.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE
    settings.cpuparams.n_threads = settings.cpuparams_batch.n_threads = thread_count()
    settings.fit_params = settings.warmup = settings.ui = False
    settings.hostnames = ["127.0.0.1"]
    settings.api_keys = [secrets.token_hex()]
    settings.verbosity = -1
    settings.endpoint_metrics = True
    return settings


def start_server(settings: Any) -> Any:
    try:
        server = xllamacpp.Server(settings)
    except RuntimeError as error:
        raise gguf_load_error(Path(settings.model.path)) from error
    # Freed before its loop has begun, a server never stops. An answer shows that it has.
    server.handle_metrics()
    return server


class PortableEngine(Engine):
    def __init__(self, path: Path, name: str, lora: Path | None = None, batch_size: int = BATCH_SIZE) -> None:
        self.name, self.batch_size = name, batch_size
        settings = server_params(path)
        settings.lora_adapters = [xllamacpp.CommonAdapterLoraInfo(str(lora), 1.0)] if lora else []
        settings.n_ctx = kv_cache_size(batch_size)
        settings.n_parallel = batch_size
        settings.enable_reasoning = 0
        self._server = start_server(settings)

    def close(self) -> None:
        vars(self).pop("_server", None)

    def generate(self, requests: Sequence[Request], advance: Advance = lambda share: None) -> list[str]:
        total = sum(request.max_tokens for request in requests)
        texts = []
        # Only the choices of one call are batched the same way every time, and so repeat with their seed.
        for _, alike in groupby(requests, key=lambda request: replace(request, seed=0)):
            group = list(alike)
            for start in range(0, len(group), BATCH_SIZE):
                texts += self._choices(
                    group[start], len(group[start : start + BATCH_SIZE]), advance, 1 / total
                )
        return texts

    def serve(self, calls: deque[Call]) -> Iterator[Call]:
        return serve_in_threads(self, calls, self._can_hold)

    def _can_hold(self, calls: Sequence[Call]) -> bool:
        requests = [request for call in calls for request in call.requests]
        texts = {request.prompt + request.prefill for request in requests}
        tokens = sum(len(text.encode()) // _BYTES_A_TOKEN + _TEMPLATE_TOKENS for text in texts)
        tokens += sum(request.max_tokens for request in requests)
        return len(requests) <= self.batch_size and tokens <= kv_cache_size(self.batch_size)

    def _choices(self, request: Request, count: int, advance: Advance, share: float) -> list[str]:
        opening = [{"role": "assistant", "content": request.prefill}] if request.prefill else []
        body = {
            "messages": request.messages + opening,
            "n": count,
            "seed": request.seed,
            "max_tokens": request.max_tokens,
            "temperature": request.temperature,
            "top_k": TOP_K,
            "top_p": 1,
            "min_p": MIN_P,
            "dry_multiplier": DRY_MULTIPLIER,
            "dry_base": DRY_BASE,
            "dry_allowed_length": DRY_ALLOWED_LENGTH,
            "dry_penalty_last_n": CONTEXT_TOKENS,
            "stop": list(request.stop),
            "logit_bias": [[text, bias] for text, bias in request.logit_bias.items()],
            "stream": True,
        }
        texts = [request.prefill] * count
        failures: list[BaseException] = []

        def receive(chunks: Any) -> bool:
            # Nothing may be raised through the C++ caller; returning True stops it.
            try:
                for chunk in chunks if isinstance(chunks, list) else [chunks]:
                    if "choices" not in chunk:
                        raise _failure(chunk.get("error", chunk))
                    for choice in chunk["choices"]:
                        texts[choice["index"]] += choice["delta"].get("content") or ""
                        advance(share)
            except BaseException as failure:
                failures.append(failure)
            return bool(failures)

        self._server.handle_chat_completions(body, receive)
        if failures:
            raise failures[0]
        return texts


def _failure(error: dict[str, Any]) -> StoryError:
    if "context" in str(error.get("message")).lower():
        return context_overflow_error()
    return StoryError(f"llama.cpp could not run this model: {error.get('message')}. Try another --writer.")


# MERGED Scoring on the ready-made wheel, for machines with no compiler.
# MERGED Its server gives no probabilities for a prompt, but it does give each token's last state. The model's own
# MERGED word table turns those into logits here.


class PortableScorer(Scorer):
    def __init__(self, path: Path) -> None:
        settings = server_params(path)
        settings.n_ctx = settings.n_batch = settings.n_ubatch = 2 * MAX_TOKENS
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

    def logits(self, tree: PrefixTree, nodes: Sequence[int]) -> Iterator[NDArray[np.float32]]:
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
