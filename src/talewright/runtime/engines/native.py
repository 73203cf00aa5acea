"""What the writer and the scorer both need of llama.cpp's C interface."""

import ctypes
import logging
import os
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

import llama_cpp as llama
import numpy as np
from jinja2 import TemplateError
from llama_cpp.llama_chat_format import Jinja2ChatFormatter
from numpy.typing import NDArray

from talewright.errors import StoryError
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
    common_prefix_length,
    context_overflow_error,
    kv_cache_size,
)
from talewright.runtime.engines.scoring import MAX_BRANCHES, MAX_TOKENS, PrefixTree, Scorer
from talewright.runtime.hardware import request_huge_pages, thread_count
from talewright.runtime.model_files import gguf_load_error

UBATCH_SIZE = 256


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
    on_progress = llama.llama_progress_callback(_on_progress)
    settings.progress_callback = on_progress
    model = llama.llama_model_load_from_file(os.fsencode(path), settings)
    if not model:
        raise gguf_load_error(path)
    return model


def _on_progress(share: float, _: object) -> bool:
    """The first report comes when the weights have their memory, and before it is touched."""
    if not share:
        request_huge_pages()
    return True


def load_lora(model: Any, path: Path) -> Any:
    """The adapter is freed with its model."""
    lora = llama.llama_adapter_lora_init(model, os.fsencode(path))
    if not lora:
        raise StoryError(f"llama.cpp cannot load the adapter {path}. Delete that file, and try again.")
    return lora


def new_context(model: Any, tokens: int, batch: int, sequences: int) -> Any:
    settings = llama.llama_context_default_params()
    settings.n_ctx = tokens
    settings.n_batch, settings.n_ubatch = batch, UBATCH_SIZE
    settings.n_seq_max = sequences
    settings.kv_unified = True
    settings.n_threads = settings.n_threads_batch = thread_count()
    context = llama.llama_init_from_model(model, settings)
    if not context:
        raise StoryError(
            "There is not enough memory for this model. Close other programs, or try a smaller --writer."
        )
    return context


# MERGED llama.cpp as compiled for this processor, driven token by token.
# MERGED Sequences share the memory of their prompts, and as soon as one ends the next takes its place in the batch.


@dataclass
class _Sequence:
    """One line of text in the model's memory."""

    id: int = -1
    tokens: list[int] = field(default_factory=list)
    """Those that the model has read."""


@dataclass(eq=False)
class _Job:
    call: Call
    request: Request
    prompt: list[int]
    sequence: _Sequence = field(default_factory=_Sequence)
    sampler: Any = None
    next_token: int = 0
    written: bytes = b""
    count: int = 0

    @property
    def text(self) -> str:
        # A reply that runs out of tokens may stop in the middle of a character.
        return self.written.decode("utf-8", errors="ignore")


class NativeEngine(Engine):
    def __init__(self, path: Path, name: str, lora: Path | None = None, batch_size: int = BATCH_SIZE) -> None:
        self.name, self.batch_size = name, batch_size
        self._context: Any = None
        self._running: list[_Job] = []
        self._ended: list[_Job] = []
        """Kept until their call is answered and the next jobs start, which may carry on from them."""
        with ExitStack() as resources:
            self._model = load_model(path)
            resources.callback(llama.llama_model_free, self._model)
            self._lora = lora and load_lora(self._model, lora)
            resources.callback(self._forget)
            self._vocabulary = llama.llama_model_get_vocab(self._model)
            self._template = self._read_template(path)
            self._batch = llama.llama_batch_init(UBATCH_SIZE, 0, 1)
            resources.callback(llama.llama_batch_free, self._batch)
            self._resources = resources.pop_all()

    def close(self) -> None:
        self._resources.close()

    def generate(self, requests: Sequence[Request], advance: Advance = lambda share: None) -> list[str]:
        [call] = self.serve(deque([Call(requests, advance)]))
        return call.replies.result()

    def serve(self, calls: deque[Call]) -> Iterator[Call]:
        waiting: deque[_Job] = deque()
        unanswered: dict[Call, list[_Job]] = {}
        try:
            while calls or unanswered:
                while calls:
                    call = calls.popleft()
                    try:
                        jobs = unanswered[call] = [self._job(call, request) for request in call.requests]
                        # What carries on from a text goes first, while that is still in memory.
                        if any(map(self._carries_on, jobs)):
                            waiting.extendleft(reversed(jobs))
                        else:
                            waiting += jobs
                    except StoryError as error:
                        call.replies.set_exception(error)
                        yield call
                self._start(waiting)
                self._step()
                busy = {job.call for job in (*waiting, *self._running)}
                for call in [call for call in unanswered if call not in busy]:
                    jobs = unanswered.pop(call)
                    call.replies.set_result(
                        [job.request.prefill + job.request.truncate_at_stop(job.text) for job in jobs]
                    )
                    yield call
        finally:
            if self._running:
                self._forget()

    def _job(self, call: Call, request: Request) -> _Job:
        prompt = self._prompt_tokens(request)
        if len(prompt) + request.max_tokens > CONTEXT_TOKENS:
            raise context_overflow_error()
        return _Job(call, request, prompt)

    def _carries_on(self, job: _Job) -> bool:
        return any(
            common_prefix_length(job.prompt, each.sequence.tokens) > len(each.prompt) for each in self._ended
        )

    def _start(self, waiting: deque[_Job]) -> None:
        """Read the prompts of as many as fit, but for the parts that some sequence has read already."""
        held = [job for job in self._ended if self._running and not job.call.replies.done()][
            -self.batch_size :
        ]
        if not (starting := self._those_that_fit(waiting, held)):
            return
        taken = {job.sequence.id for job in (*self._ended, *self._running)}
        for job, free_id in zip(starting, (each for each in count() if each not in taken), strict=False):
            job.sequence.id = free_id
            self._borrow(job.sequence, job.prompt, self._ended)
        for job in self._ended:
            if job not in held:
                llama.llama_memory_seq_rm(self._memory, job.sequence.id, -1, -1)
        self._ended = held
        self._running += starting
        for job in starting:
            self._borrow(job.sequence, job.prompt, self._running)
            unread = [(job.sequence, token) for token in job.prompt[len(job.sequence.tokens) :]]
            for start in range(0, len(unread), UBATCH_SIZE):
                self._read(unread[start : start + UBATCH_SIZE], score_all=False)
            job.sampler = self._new_sampler(job.request)
            job.next_token = llama.llama_sampler_sample(job.sampler, self._context, -1)

    def _those_that_fit(self, waiting: deque[_Job], held: list[_Job]) -> list[_Job]:
        if not waiting or len(self._running) == self.batch_size:
            return []
        room = (
            llama.llama_n_ctx(self._context) - UBATCH_SIZE
            if self._running
            else kv_cache_size(self.batch_size)
        )
        jobs = [*held, *self._running, *list(waiting)[: self.batch_size - len(self._running)]]
        fitting, needed = [], 0
        for place, job in enumerate(jobs):
            shared = max(
                (common_prefix_length(job.prompt[:-1], other.prompt) for other in jobs[:place]), default=0
            )
            adds = len(job.prompt) + (job.count if job in held else job.request.max_tokens) - shared
            if place >= len(held) + len(self._running):
                if needed + adds > room:
                    break
                fitting.append(waiting.popleft())
            needed += adds
        if not self._running:
            self._make_room(needed if self.batch_size == BATCH_SIZE else room)
        return fitting

    def _step(self) -> None:
        for job in [job for job in self._running if not self._accept(job)]:
            self._running.remove(job)
            self._ended.append(job)
            llama.llama_sampler_free(job.sampler)
        if self._running:
            self._read([(job.sequence, job.next_token) for job in self._running], score_all=True)
        for row, job in enumerate(self._running):
            job.next_token = llama.llama_sampler_sample(job.sampler, self._context, row)
            job.call.advance(1 / sum(request.max_tokens for request in job.call.requests))

    def _make_room(self, tokens: int) -> None:
        """Clearing memory for the longest text would take a second, so only what is needed is taken."""
        if not self._context or llama.llama_n_ctx(self._context) < tokens + UBATCH_SIZE:
            self._forget()
            # Sequences for a full batch, for one that has just ended, and for those held from before.
            self._context = new_context(self._model, tokens + UBATCH_SIZE, UBATCH_SIZE, 3 * self.batch_size)
            request_huge_pages(in_use=True)  # llama.cpp clears the memory as it takes it.
            if self._lora:
                loras = (llama.llama_adapter_lora_p_ctypes * 1)(self._lora)
                llama.llama_set_adapters_lora(self._context, loras, 1, (ctypes.c_float * 1)(1))
            self._memory = llama.llama_get_memory(self._context)

    def _forget(self) -> None:
        for job in self._running:
            if job.sampler:
                llama.llama_sampler_free(job.sampler)
        if self._context:
            llama.llama_free(self._context)
        self._context, self._running, self._ended = None, [], []

    def _new_sampler(self, request: Request) -> Any:
        leanings = [(self.tokenize(text), bias) for text, bias in request.logit_bias.items()]
        biases = [llama.llama_logit_bias(tokens[0], bias) for tokens, bias in leanings if len(tokens) == 1]
        chain = llama.llama_sampler_chain_init(llama.llama_sampler_chain_default_params())
        for step in (
            llama.llama_sampler_init_logit_bias(
                llama.llama_vocab_n_tokens(self._vocabulary),
                len(biases),
                (llama.llama_logit_bias * len(biases))(*biases),
            ),
            llama.llama_sampler_init_dry(
                self._vocabulary, DRY_MULTIPLIER, DRY_BASE, DRY_ALLOWED_LENGTH, CONTEXT_TOKENS, None, 0
            ),
            llama.llama_sampler_init_top_k(TOP_K),
            llama.llama_sampler_init_min_p(MIN_P, 1),
            llama.llama_sampler_init_temp(request.temperature),
            llama.llama_sampler_init_dist(request.seed),
        ):
            llama.llama_sampler_chain_add(chain, step)
        for token in self.tokenize(request.prefill):
            llama.llama_sampler_accept(chain, token)
        return chain

    def _borrow(self, sequence: _Sequence, tokens: list[int], lenders: list[_Job]) -> None:
        # Models that keep a running state cannot be wound back to a prefix.
        if llama.llama_model_is_recurrent(self._model) or llama.llama_model_is_hybrid(self._model):
            return
        # The last token is always read afresh, since it is the one that scores the next.
        lengths = [common_prefix_length(tokens[:-1], lender.sequence.tokens) for lender in lenders]
        if (length := max(lengths, default=0)) > len(sequence.tokens):
            llama.llama_memory_seq_rm(self._memory, sequence.id, -1, -1)
            lender = lenders[lengths.index(length)].sequence
            llama.llama_memory_seq_cp(self._memory, lender.id, sequence.id, 0, length)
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
        tokens = self.tokenize(prompt + request.prefill)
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


# MERGED Scoring on llama.cpp as compiled for this processor, which reads a whole tree of texts in one pass.


class NativeScorer(Scorer):
    def __init__(self, path: Path) -> None:
        with ExitStack() as resources:
            model = load_model(path)
            resources.callback(llama.llama_model_free, model)
            self._vocabulary = llama.llama_model_get_vocab(model)
            self._context = new_context(model, MAX_TOKENS, MAX_TOKENS, MAX_BRANCHES)
            resources.callback(llama.llama_free, self._context)
            self._batch = llama.llama_batch_init(MAX_TOKENS, 0, MAX_BRANCHES)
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

    def logits(self, tree: PrefixTree, nodes: Sequence[int]) -> Iterator[NDArray[np.float32]]:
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
