"""Generation and scoring on llama.cpp's C API, through llama-cpp-python compiled for this CPU."""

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
from talewright.runtime.engines import base
from talewright.runtime.engines.base import BATCH_SIZE, Advance, Call, Engine, Request, common_prefix_length
from talewright.runtime.engines.scoring import MAX_BRANCHES, MAX_TOKENS, PrefixTree, Scorer
from talewright.runtime.hardware import request_huge_pages, thread_count
from talewright.runtime.model_files import gguf_load_error

UBATCH_SIZE = 256


def tokenize(vocabulary: Any, text: str, *, special: bool) -> list[int]:
    """Return the text's token ids. With `special`, strings such as <|im_end|> become special tokens."""
    encoded = text.encode("utf-8")
    tokens = (llama.llama_token * (len(encoded) + 2))()
    count = llama.llama_tokenize(vocabulary, encoded, len(encoded), tokens, len(tokens), False, special)
    return tokens[:count]


def load_model(path: Path) -> Any:
    logging.getLogger("llama-cpp-python").setLevel(logging.CRITICAL + 1)
    llama.llama_backend_init()
    params = llama.llama_model_default_params()
    # llama.cpp repacks weights for the CPU; a memory-mapped file would stay resident beside that copy.
    params.load_mode = llama.LLAMA_LOAD_MODE_NONE
    on_progress = llama.llama_progress_callback(_on_progress)
    params.progress_callback = on_progress
    model = llama.llama_model_load_from_file(os.fsencode(path), params)
    if not model:
        raise gguf_load_error(path)
    return model


def _on_progress(share: float, _: object) -> bool:
    """Request huge pages at the first callback, when the weights are allocated but not yet touched."""
    if not share:
        request_huge_pages()
    return True


def load_lora(model: Any, path: Path) -> Any:
    """Load a GGUF adapter. It is freed with its model."""
    lora = llama.llama_adapter_lora_init(model, os.fsencode(path))
    if not lora:
        raise StoryError(f"llama.cpp cannot load the adapter {path}. Delete that file, and try again.")
    return lora


def new_context(model: Any, tokens: int, batch: int, sequences: int) -> Any:
    params = llama.llama_context_default_params()
    params.n_ctx = tokens
    params.n_batch, params.n_ubatch = batch, UBATCH_SIZE
    params.n_seq_max = sequences
    params.kv_unified = True
    params.n_threads = params.n_threads_batch = thread_count()
    context = llama.llama_init_from_model(model, params)
    if not context:
        raise StoryError(
            "There is not enough memory for this model. Close other programs, or try a smaller --writer."
        )
    return context


@dataclass(eq=False)
class _Sequence:
    """The decoding state of one request."""

    call: Call
    request: Request
    prompt: list[int]
    id: int = -1
    """Its sequence id in the KV cache."""
    cached: list[int] = field(default_factory=list)
    """The tokens whose keys and values are in the KV cache."""
    sampler: Any = None
    next_token: int = 0
    output: bytes = b""
    num_generated: int = 0

    @property
    def text(self) -> str:
        # A reply that runs out of tokens may stop in the middle of a character.
        return self.output.decode("utf-8", errors="ignore")


class NativeEngine(Engine):
    """Continuous batching with prefix caching: sequences share the KV cache of their common prefixes."""

    def __init__(self, path: Path, name: str, lora: Path | None = None, batch_size: int = BATCH_SIZE) -> None:
        self.name, self.batch_size = name, batch_size
        self._context: Any = None
        self._running: list[_Sequence] = []
        self._finished: list[_Sequence] = []
        """Still cached until their call is answered and the next sequences start, which may extend them."""
        with ExitStack() as resources:
            self._model = load_model(path)
            resources.callback(llama.llama_model_free, self._model)
            self._lora = lora and load_lora(self._model, lora)
            resources.callback(self._free_context)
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
        waiting: deque[_Sequence] = deque()
        unanswered: dict[Call, list[_Sequence]] = {}
        try:
            while calls or unanswered:
                while calls:
                    call = calls.popleft()
                    try:
                        new = unanswered[call] = [self._new_sequence(call, each) for each in call.requests]
                        # A continuation of an earlier reply goes first, while that is still cached.
                        if any(map(self._extends_finished, new)):
                            waiting.extendleft(reversed(new))
                        else:
                            waiting += new
                    except StoryError as error:
                        call.replies.set_exception(error)
                        yield call
                self._prefill(waiting)
                self._step()
                busy = {seq.call for seq in (*waiting, *self._running)}
                for call in [call for call in unanswered if call not in busy]:
                    done = unanswered.pop(call)
                    call.replies.set_result(
                        [seq.request.prefill + seq.request.truncate_at_stop(seq.text) for seq in done]
                    )
                    yield call
        finally:
            if self._running:
                self._free_context()

    def _new_sequence(self, call: Call, request: Request) -> _Sequence:
        prompt = self._prompt_tokens(request)
        if len(prompt) + request.max_tokens > base.CONTEXT_TOKENS:
            raise base.context_overflow_error()
        return _Sequence(call, request, prompt)

    def _extends_finished(self, seq: _Sequence) -> bool:
        return any(common_prefix_length(seq.prompt, old.cached) > len(old.prompt) for old in self._finished)

    def _prefill(self, waiting: deque[_Sequence]) -> None:
        """Start as many waiting sequences as fit, evaluating only the uncached part of each prompt."""
        retained = [seq for seq in self._finished if self._running and not seq.call.replies.done()]
        retained = retained[-self.batch_size :]
        if not (starting := self._admit(waiting, retained)):
            return
        taken = {seq.id for seq in (*self._finished, *self._running)}
        for seq, free_id in zip(starting, (each for each in count() if each not in taken), strict=False):
            seq.id = free_id
            self._copy_longest_prefix(seq, self._finished)
        for seq in self._finished:
            if seq not in retained:
                llama.llama_memory_seq_rm(self._memory, seq.id, -1, -1)
        self._finished = retained
        self._running += starting
        for seq in starting:
            self._copy_longest_prefix(seq, self._running)
            uncached = [(seq, token) for token in seq.prompt[len(seq.cached) :]]
            for start in range(0, len(uncached), UBATCH_SIZE):
                self._decode(uncached[start : start + UBATCH_SIZE], all_logits=False)
            seq.sampler = self._new_sampler(seq.request)
            seq.next_token = llama.llama_sampler_sample(seq.sampler, self._context, -1)

    def _admit(self, waiting: deque[_Sequence], retained: list[_Sequence]) -> list[_Sequence]:
        """Pop the waiting sequences that fit the batch and, at their full length, the KV cache."""
        if not waiting or len(self._running) == self.batch_size:
            return []
        capacity = base.kv_cache_size(self.batch_size)
        if self._running:  # The context cannot grow while it is in use.
            capacity = llama.llama_n_ctx(self._context) - UBATCH_SIZE
        sequences = [*retained, *self._running, *list(waiting)[: self.batch_size - len(self._running)]]
        admitted, needed = [], 0
        for index, seq in enumerate(sequences):
            prefixes = (common_prefix_length(seq.prompt[:-1], other.prompt) for other in sequences[:index])
            generated = seq.num_generated if seq in retained else seq.request.max_tokens
            extra = len(seq.prompt) + generated - max(prefixes, default=0)
            if index >= len(retained) + len(self._running):
                if needed + extra > capacity:
                    break
                admitted.append(waiting.popleft())
            needed += extra
        if not self._running:
            self._reserve_context(needed if self.batch_size == BATCH_SIZE else capacity)
        return admitted

    def _step(self) -> None:
        """Decode one token of every running sequence."""
        for seq in [seq for seq in self._running if not self._append_token(seq)]:
            self._running.remove(seq)
            self._finished.append(seq)
            llama.llama_sampler_free(seq.sampler)
        if self._running:
            self._decode([(seq, seq.next_token) for seq in self._running], all_logits=True)
        for row, seq in enumerate(self._running):
            seq.next_token = llama.llama_sampler_sample(seq.sampler, self._context, row)
            seq.call.advance(1 / sum(request.max_tokens for request in seq.call.requests))

    def _reserve_context(self, tokens: int) -> None:
        """Grow the KV cache to `tokens`. Zeroing the largest size up front would take a second."""
        if not self._context or llama.llama_n_ctx(self._context) < tokens + UBATCH_SIZE:
            self._free_context()
            # Sequence ids for a running batch, for one that has just finished, and for a retained one.
            self._context = new_context(self._model, tokens + UBATCH_SIZE, UBATCH_SIZE, 3 * self.batch_size)
            request_huge_pages(in_use=True)  # llama.cpp has zeroed the cache already.
            if self._lora:
                loras = (llama.llama_adapter_lora_p_ctypes * 1)(self._lora)
                llama.llama_set_adapters_lora(self._context, loras, 1, (ctypes.c_float * 1)(1))
            self._memory = llama.llama_get_memory(self._context)

    def _free_context(self) -> None:
        for seq in self._running:
            if seq.sampler:
                llama.llama_sampler_free(seq.sampler)
        if self._context:
            llama.llama_free(self._context)
        self._context, self._running, self._finished = None, [], []

    def _new_sampler(self, request: Request) -> Any:
        encoded = [(self._tokenize(text), bias) for text, bias in request.logit_bias.items()]
        biases = [llama.llama_logit_bias(tokens[0], bias) for tokens, bias in encoded if len(tokens) == 1]
        dry = (base.DRY_MULTIPLIER, base.DRY_BASE, base.DRY_ALLOWED_LENGTH, base.CONTEXT_TOKENS)
        chain = llama.llama_sampler_chain_init(llama.llama_sampler_chain_default_params())
        for step in (
            llama.llama_sampler_init_logit_bias(
                llama.llama_vocab_n_tokens(self._vocabulary),
                len(biases),
                (llama.llama_logit_bias * len(biases))(*biases),
            ),
            llama.llama_sampler_init_dry(self._vocabulary, *dry, None, 0),
            llama.llama_sampler_init_top_k(base.TOP_K),
            llama.llama_sampler_init_min_p(base.MIN_P, 1),
            llama.llama_sampler_init_temp(request.temperature),
            llama.llama_sampler_init_dist(request.seed),
        ):
            llama.llama_sampler_chain_add(chain, step)
        for token in self._tokenize(request.prefill):
            llama.llama_sampler_accept(chain, token)
        return chain

    def _copy_longest_prefix(self, seq: _Sequence, sources: list[_Sequence]) -> None:
        # A recurrent state cannot be rewound to a prefix.
        if llama.llama_model_is_recurrent(self._model) or llama.llama_model_is_hybrid(self._model):
            return
        # The prompt's last token is always evaluated, since its logits are needed.
        lengths = [common_prefix_length(seq.prompt[:-1], source.cached) for source in sources]
        if (length := max(lengths, default=0)) > len(seq.cached):
            llama.llama_memory_seq_rm(self._memory, seq.id, -1, -1)
            llama.llama_memory_seq_cp(self._memory, sources[lengths.index(length)].id, seq.id, 0, length)
            seq.cached = seq.prompt[:length]

    def _decode(self, tokens: list[tuple[_Sequence, int]], *, all_logits: bool) -> None:
        batch = self._batch
        batch.n_tokens = len(tokens)
        for row, (seq, token) in enumerate(tokens):
            batch.token[row] = token
            batch.pos[row] = len(seq.cached)
            batch.n_seq_id[row] = 1
            batch.seq_id[row][0] = seq.id
            batch.logits[row] = all_logits or row == len(tokens) - 1
            seq.cached.append(token)
        if status := llama.llama_decode(self._context, batch):
            raise StoryError(f"llama.cpp could not run this model (status {status}). Try another --writer.")

    def _append_token(self, seq: _Sequence) -> bool:
        """Add the sampled token to the output, and return whether the sequence continues."""
        if llama.llama_vocab_is_eog(self._vocabulary, seq.next_token):
            return False
        seq.output += self._detokenize(seq.next_token, special=False)
        seq.num_generated += 1
        has_stopped = any(stop in seq.text for stop in seq.request.stop)
        return seq.num_generated < seq.request.max_tokens and not has_stopped

    def _prompt_tokens(self, request: Request) -> list[int]:
        try:
            prompt = self._template(messages=request.messages, enable_thinking=False).prompt  # type: ignore[arg-type]
        except (TemplateError, ValueError) as error:
            raise StoryError(f"The model's chat template failed: {error}. Try another --writer.") from error
        tokens = self._tokenize(prompt + request.prefill)
        bos = llama.llama_vocab_bos(self._vocabulary)
        needs_bos = llama.llama_vocab_get_add_bos(self._vocabulary) and tokens[0] != bos
        return [bos, *tokens] if needs_bos else tokens

    def _tokenize(self, text: str) -> list[int]:
        return tokenize(self._vocabulary, text, special=True)

    def _detokenize(self, token: int, *, special: bool) -> bytes:
        piece = ctypes.create_string_buffer(512)
        length = llama.llama_token_to_piece(self._vocabulary, token, piece, len(piece), 0, special)
        return piece.raw[:length]

    def _read_template(self, path: Path) -> Jinja2ChatFormatter:
        start, end = (
            self._detokenize(token, special=True).decode("utf-8") if token >= 0 else ""
            for token in (llama.llama_vocab_bos(self._vocabulary), llama.llama_vocab_eos(self._vocabulary))
        )
        template = llama.llama_model_chat_template(self._model, None)
        if not template:
            raise StoryError(f"{path} has no chat template. Choose a chat or instruct model.")
        return Jinja2ChatFormatter(template.decode("utf-8"), eos_token=end, bos_token=start)


class NativeScorer(Scorer):
    """Evaluates a whole prefix tree in one forward pass."""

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
    def bos_token(self) -> int | None:
        adds_bos = llama.llama_vocab_get_add_bos(self._vocabulary)
        return llama.llama_vocab_bos(self._vocabulary) if adds_bos else None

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
