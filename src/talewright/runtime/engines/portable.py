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

import xllamacpp

from talewright.errors import StoryError
from talewright.runtime.engines.base import (
    BATCH,
    CONTEXT_TOKENS,
    ECHO_COST,
    ECHO_FREE,
    ECHO_GROWTH,
    MIN_P,
    TOP_K,
    Advance,
    Call,
    Engine,
    Request,
    room_for,
    thread_count,
    too_long,
    unloadable,
)
from talewright.runtime.engines.sharing import serve_in_threads

# The server fails all that it is writing if its memory fills, so these guesses are on the safe side.
_BYTES_A_TOKEN, _TEMPLATE_TOKENS = 3, 50


def server_settings(path: Path) -> Any:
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
        raise unloadable(Path(settings.model.path)) from error
    # Freed before its loop has begun, a server never stops. An answer shows that it has.
    server.handle_metrics()
    return server


class PortableEngine(Engine):
    def __init__(self, path: Path, name: str, lora: Path | None = None, width: int = BATCH) -> None:
        self.name, self.width = name, width
        settings = server_settings(path)
        settings.lora_adapters = [xllamacpp.CommonAdapterLoraInfo(str(lora), 1.0)] if lora else []
        settings.n_ctx = room_for(width)
        settings.n_parallel = width
        settings.enable_reasoning = 0
        self._server = start_server(settings)

    def close(self) -> None:
        vars(self).pop("_server", None)

    def write(self, requests: Sequence[Request], advance: Advance = lambda share: None) -> list[str]:
        total = sum(request.max_tokens for request in requests)
        texts = []
        # Only the choices of one call are batched the same way every time, and so repeat with their seed.
        for _, alike in groupby(requests, key=lambda request: replace(request, seed=0)):
            group = list(alike)
            for start in range(0, len(group), BATCH):
                texts += self._choices(group[start], len(group[start : start + BATCH]), advance, 1 / total)
        return texts

    def serve(self, calls: deque[Call]) -> Iterator[Call]:
        return serve_in_threads(self, calls, self._can_hold)

    def _can_hold(self, calls: Sequence[Call]) -> bool:
        requests = [request for call in calls for request in call.requests]
        texts = {request.prompt + request.opening for request in requests}
        tokens = sum(len(text.encode()) // _BYTES_A_TOKEN + _TEMPLATE_TOKENS for text in texts)
        tokens += sum(request.max_tokens for request in requests)
        return len(requests) <= self.width and tokens <= room_for(self.width)

    def _choices(self, request: Request, count: int, advance: Advance, share: float) -> list[str]:
        opening = [{"role": "assistant", "content": request.opening}] if request.opening else []
        body = {
            "messages": request.messages + opening,
            "n": count,
            "seed": request.seed,
            "max_tokens": request.max_tokens,
            "temperature": request.temperature,
            "top_k": TOP_K,
            "top_p": 1,
            "min_p": MIN_P,
            "dry_multiplier": ECHO_COST,
            "dry_base": ECHO_GROWTH,
            "dry_allowed_length": ECHO_FREE,
            "dry_penalty_last_n": CONTEXT_TOKENS,
            "stop": list(request.stop),
            "logit_bias": [[text, bias] for text, bias in request.leanings.items()],
            "stream": True,
        }
        texts = [request.opening] * count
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
        return too_long()
    return StoryError(f"llama.cpp could not run this model: {error.get('message')}. Try another --writer.")
