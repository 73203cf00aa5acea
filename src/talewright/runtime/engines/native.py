"""llama.cpp as compiled for this processor, driven token by token so that sequences share their prompts."""

import ctypes
import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import llama_cpp as llama
from jinja2 import TemplateError
from llama_cpp.llama_chat_format import Jinja2ChatFormatter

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
    Engine,
    Request,
    shared_length,
    thread_count,
    too_long,
    unloadable,
)

_TOKENS_AT_ONCE = 256

_Group = list[tuple[Request, list[int]]]
"""Requests with the tokens of their prompts."""


@dataclass
class _Sequence:
    """One line of text in the model's memory."""

    id: int
    tokens: list[int]
    """Those that the model has read."""


@dataclass
class _Job:
    request: Request
    sequence: _Sequence
    sampler: Any
    next_token: int
    written: bytes = b""
    count: int = 0

    @property
    def text(self) -> str:
        # A reply that runs out of tokens may stop in the middle of a character.
        return self.written.decode("utf-8", errors="ignore")


class NativeEngine(Engine):
    def __init__(self, path: Path, name: str, lora: Path | None = None) -> None:
        self.name = name
        self._context: Any = None
        self._remembered: list[_Sequence] = []
        with ExitStack() as resources:
            self._model = load_model(path)
            resources.callback(llama.llama_model_free, self._model)
            self._lora = lora and _load_lora(self._model, lora)
            resources.callback(self._forget)
            self._vocabulary = llama.llama_model_get_vocab(self._model)
            self._template = self._read_template(path)
            self._batch = llama.llama_batch_init(_TOKENS_AT_ONCE, 0, 1)
            resources.callback(llama.llama_batch_free, self._batch)
            self._resources = resources.pop_all()

    def close(self) -> None:
        self._resources.close()

    def write(self, requests: Sequence[Request], advance: Advance = lambda share: None) -> list[str]:
        total = sum(request.max_tokens for request in requests)
        texts = []
        for group, size in self._groups(requests):
            self._make_room(size)
            with ExitStack() as samplers:
                jobs = self._start(group, samplers)
                running = jobs
                while running := [job for job in running if self._accept(job)]:
                    self._read([(job.sequence, job.next_token) for job in running], score_all=True)
                    for row, job in enumerate(running):
                        job.next_token = llama.llama_sampler_sample(job.sampler, self._context, row)
                    advance(len(running) / total)
            texts += [job.request.opening + job.request.before_stop(job.text) for job in jobs]
        return texts

    def _groups(self, requests: Sequence[Request]) -> Iterator[tuple[_Group, int]]:
        """Yield groups of requests that fit in memory together, and how many tokens each may come to."""
        group: _Group = []
        used = 0
        for request in requests:
            tokens = self._prompt_tokens(request)
            alone = len(tokens) + request.max_tokens
            if alone > CONTEXT_TOKENS:
                raise too_long()
            extra = alone - max((shared_length(tokens[:-1], other) for _, other in group), default=0)
            if len(group) == BATCH or used + extra > CONTEXT_TOKENS:
                yield group, used
                group, used, extra = [], 0, alone
            group.append((request, tokens))
            used += extra
        yield group, used

    def _make_room(self, tokens: int) -> None:
        """Clearing memory for the longest text would take a second, so only what is needed is taken."""
        if not self._context or llama.llama_n_ctx(self._context) < tokens:
            self._forget()
            # Sequences for one group, and for the one before it to borrow prompts from.
            self._context = new_context(self._model, tokens + _TOKENS_AT_ONCE, _TOKENS_AT_ONCE, 2 * BATCH)
            if self._lora:
                loras = (llama.llama_adapter_lora_p_ctypes * 1)(self._lora)
                llama.llama_set_adapters_lora(self._context, loras, 1, (ctypes.c_float * 1)(1))
            self._memory = llama.llama_get_memory(self._context)

    def _forget(self) -> None:
        if self._context:
            llama.llama_free(self._context)
        self._context, self._remembered = None, []

    def _start(self, group: _Group, samplers: ExitStack) -> list[_Job]:
        """Read each prompt, but for the part that an earlier sequence has read already."""
        earlier, self._remembered = self._remembered, []
        free_ids = sorted(set(range(2 * BATCH)) - {sequence.id for sequence in earlier})
        for sequence_id, (_, tokens) in zip(free_ids, group, strict=False):
            self._remembered.append(_Sequence(sequence_id, []))
            self._borrow(self._remembered[-1], tokens, earlier)
        for sequence in earlier:
            llama.llama_memory_seq_rm(self._memory, sequence.id, -1, -1)
        jobs = []
        for sequence, (request, tokens) in zip(self._remembered, group, strict=True):
            self._borrow(sequence, tokens, self._remembered)
            unread = [(sequence, token) for token in tokens[len(sequence.tokens) :]]
            for start in range(0, len(unread), _TOKENS_AT_ONCE):
                self._read(unread[start : start + _TOKENS_AT_ONCE], score_all=False)
            sampler = self._new_sampler(request)
            samplers.callback(llama.llama_sampler_free, sampler)
            jobs.append(
                _Job(request, sequence, sampler, llama.llama_sampler_sample(sampler, self._context, -1))
            )
        return jobs

    def _new_sampler(self, request: Request) -> Any:
        leanings = [(self.tokenize(text), bias) for text, bias in request.leanings.items()]
        biases = [llama.llama_logit_bias(tokens[0], bias) for tokens, bias in leanings if len(tokens) == 1]
        chain = llama.llama_sampler_chain_init(llama.llama_sampler_chain_default_params())
        for step in (
            llama.llama_sampler_init_logit_bias(
                llama.llama_vocab_n_tokens(self._vocabulary),
                len(biases),
                (llama.llama_logit_bias * len(biases))(*biases),
            ),
            llama.llama_sampler_init_dry(
                self._vocabulary, ECHO_COST, ECHO_GROWTH, ECHO_FREE, CONTEXT_TOKENS, None, 0
            ),
            llama.llama_sampler_init_top_k(TOP_K),
            llama.llama_sampler_init_min_p(MIN_P, 1),
            llama.llama_sampler_init_temp(request.temperature),
            llama.llama_sampler_init_dist(request.seed),
        ):
            llama.llama_sampler_chain_add(chain, step)
        for token in self.tokenize(request.opening):
            llama.llama_sampler_accept(chain, token)
        return chain

    def _borrow(self, sequence: _Sequence, tokens: list[int], lenders: list[_Sequence]) -> None:
        # Models that keep a running state cannot be wound back to a prefix.
        if llama.llama_model_is_recurrent(self._model) or llama.llama_model_is_hybrid(self._model):
            return
        # The last token is always read afresh, since it is the one that scores the next.
        lengths = [shared_length(tokens[:-1], lender.tokens) for lender in lenders]
        if (length := max(lengths, default=0)) > len(sequence.tokens):
            llama.llama_memory_seq_rm(self._memory, sequence.id, -1, -1)
            llama.llama_memory_seq_cp(self._memory, lenders[lengths.index(length)].id, sequence.id, 0, length)
            sequence.tokens = tokens[:length]

    def _read(self, tokens: list[tuple[_Sequence, int]], *, score_all: bool) -> None:
        batch = self._batch
        batch.n_tokens = len(tokens)
        for row, (sequence, token) in enumerate(tokens):
            batch.token[row] = token
            batch.pos[row] = len(sequence.tokens)
            batch.n_seq_id[row] = 1
            batch.seq_id[row][0] = sequence.id
            batch.logits[row] = score_all or row == len(tokens) - 1
            sequence.tokens.append(token)
        if status := llama.llama_decode(self._context, batch):
            raise StoryError(f"llama.cpp could not run this model (status {status}). Try another --writer.")

    def _accept(self, job: _Job) -> bool:
        """Add the job's next token to its text, and tell whether it goes on."""
        if llama.llama_vocab_is_eog(self._vocabulary, job.next_token):
            return False
        job.written += self._spell(job.next_token, special=False)
        job.count += 1
        return job.count < job.request.max_tokens and not any(stop in job.text for stop in job.request.stop)

    def _prompt_tokens(self, request: Request) -> list[int]:
        try:
            prompt = self._template(messages=request.messages, enable_thinking=False).prompt  # type: ignore[arg-type]
        except (TemplateError, ValueError) as error:
            raise StoryError(f"The model's chat template failed: {error}. Try another --writer.") from error
        tokens = self.tokenize(prompt + request.opening)
        start = llama.llama_vocab_bos(self._vocabulary)
        return (
            [start, *tokens]
            if llama.llama_vocab_get_add_bos(self._vocabulary) and tokens[0] != start
            else tokens
        )

    def tokenize(self, text: str) -> list[int]:
        return tokenize(self._vocabulary, text, special=True)

    def _spell(self, token: int, *, special: bool) -> bytes:
        piece = ctypes.create_string_buffer(512)
        length = llama.llama_token_to_piece(self._vocabulary, token, piece, len(piece), 0, special)
        return piece.raw[:length]

    def _read_template(self, path: Path) -> Jinja2ChatFormatter:
        start, end = (
            self._spell(token, special=True).decode("utf-8") if token >= 0 else ""
            for token in (llama.llama_vocab_bos(self._vocabulary), llama.llama_vocab_eos(self._vocabulary))
        )
        template = llama.llama_model_chat_template(self._model, None)
        if not template:
            raise StoryError(f"{path} has no chat template. Choose a chat or instruct model.")
        return Jinja2ChatFormatter(template.decode("utf-8"), eos_token=end, bos_token=start)


def tokenize(vocabulary: Any, text: str, *, special: bool) -> list[int]:
    """With `special`, the spelling of a token such as the end of a turn is that token."""
    encoded = text.encode("utf-8")
    tokens = (llama.llama_token * (len(encoded) + 2))()
    count = llama.llama_tokenize(vocabulary, encoded, len(encoded), tokens, len(tokens), False, special)
    return tokens[:count]


def load_model(path: Path) -> Any:
    logging.getLogger("llama-cpp-python").setLevel(logging.CRITICAL + 1)
    llama.llama_backend_init()
    settings = llama.llama_model_default_params()
    # llama.cpp rearranges weights for the processor; a mapped file would stay in memory beside that copy.
    settings.load_mode = llama.LLAMA_LOAD_MODE_NONE
    model = llama.llama_model_load_from_file(os.fsencode(path), settings)
    if not model:
        raise unloadable(path)
    return model


def _load_lora(model: Any, path: Path) -> Any:
    """The adapter is freed with its model."""
    lora = llama.llama_adapter_lora_init(model, os.fsencode(path))
    if not lora:
        raise StoryError(f"llama.cpp cannot load the adapter {path}. Delete that file, and try again.")
    return lora


def new_context(model: Any, tokens: int, batch: int, sequences: int) -> Any:
    settings = llama.llama_context_default_params()
    settings.n_ctx = tokens
    settings.n_batch, settings.n_ubatch = batch, _TOKENS_AT_ONCE
    settings.n_seq_max = sequences
    settings.kv_unified = True
    settings.n_threads = settings.n_threads_batch = thread_count()
    context = llama.llama_init_from_model(model, settings)
    if not context:
        raise StoryError(
            "There is not enough memory for this model. Close other programs, or try a smaller --writer."
        )
    return context
