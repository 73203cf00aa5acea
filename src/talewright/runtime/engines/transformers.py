"""transformers, for the architectures and adapters that are not converted for llama.cpp."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray

from talewright.errors import StoryError
from talewright.papers.lora.inference import load_tuned
from talewright.runtime.adapters import Adapter
from talewright.runtime.engines.base import (
    BATCH_SIZE,
    MIN_P,
    TOP_K,
    Advance,
    Engine,
    Request,
    context_overflow_error,
)
from talewright.runtime.engines.scoring import MAX_TOKENS, PrefixTree, Scorer
from talewright.runtime.hardware import best_device
from talewright.runtime.language_model import LanguageModel
from talewright.runtime.model_files import checkpoint_folder


class TransformersEngine(Engine):
    def __init__(self, model: LanguageModel, name: str) -> None:
        self.name, self._model, self._tokenizer = name, model, model.tokenizer

    @classmethod
    def load(cls, folder: Path, name: str, adapter: Adapter | None = None) -> Self:
        return cls(load_tuned(folder, name, adapter).to(best_device()), name)

    def close(self) -> None:
        vars(self).pop("_model", None)

    def generate(self, requests: Sequence[Request], advance: Advance = lambda share: None) -> list[str]:
        total = sum(request.max_tokens for request in requests)
        size = 1 if self._model.is_encoder_decoder else BATCH_SIZE
        groups = [requests[start : start + size] for start in range(0, len(requests), size)]
        return [text for group in groups for text in self._write_together(group, advance, 1 / total)]

    @torch.no_grad()
    def _write_together(self, requests: Sequence[Request], advance: Advance, share: float) -> list[str]:
        asked = [self._model.encode_prompt(request.prompt, request.prefill) for request in requests]
        longest = max(request.max_tokens for request in requests)
        if max(len(prompt) + len(opening) for prompt, opening in asked) + longest > self._model.max_length:
            raise context_overflow_error()
        inputs, start = self._model.generation_inputs(asked)
        samplers = [_Sampler(request, self._tokenizer) for request in requests]

        def written(tokens: torch.Tensor, request: Request) -> str:
            # Decoded with the token before it, since some tokenisers drop a text's first space.
            known = tokens[start - 1 : start] if request.prefill else tokens[:0]
            reply = torch.cat([known, tokens[start:][: request.max_tokens]])
            before, whole = self._tokenizer.batch_decode([known, reply], skip_special_tokens=True)
            return str(whole.removeprefix(before))

        def finished(rows: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
            done = [
                len(row) - start >= request.max_tokens
                or any(stop in written(row, request) for stop in request.stop)
                for row, request in zip(rows, requests, strict=True)
            ]
            advance(share * done.count(False))
            return torch.tensor(done, device=rows.device)

        # `generate` has one source of chance for a whole batch, so each row's own sampler picks for it.
        def choose(rows: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
            return torch.stack([sampler(row) for sampler, row in zip(samplers, scores, strict=True)])

        rows = self._model.network.generate(
            **inputs,
            do_sample=False,
            num_beams=1,
            forced_eos_token_id=None,
            use_cache=True,
            max_new_tokens=longest,
            pad_token_id=self._tokenizer.eos_token_id,
            logits_processor=[choose],
            stopping_criteria=[finished],
        )
        return [
            request.prefill + request.truncate_at_stop(written(row, request))
            for row, request in zip(rows, requests, strict=True)
        ]


class _Sampler:
    """Adds noise to one row's scores, so that taking the highest is a draw from them (the Gumbel trick)."""

    def __init__(self, request: Request, tokenizer: Any) -> None:
        self._temperature = request.temperature
        self._generator = torch.Generator().manual_seed(request.seed)
        leanings = [
            (tokenizer.encode(text, add_special_tokens=False), bias)
            for text, bias in request.logit_bias.items()
        ]
        self._biases = {tokens[0]: bias for tokens, bias in leanings if len(tokens) == 1}

    def __call__(self, scores: torch.Tensor) -> torch.Tensor:
        for token, bias in self._biases.items():
            scores[token] += bias
        best, tokens = scores.topk(TOP_K)
        # Drawn for tokens, not for ranks: 16-bit scores often tie, and rounding then decides their order.
        noise = -torch.empty(len(scores)).exponential_(generator=self._generator).log()
        noise = noise.to(scores.device)[tokens]
        drawn = (best + self._temperature * noise).masked_fill((best - best[0]).exp() < MIN_P, -torch.inf)
        return torch.full_like(scores, -torch.inf).scatter(0, tokens, drawn)


# MERGED Scoring on transformers, for the architectures that are not converted for llama.cpp.


class TransformersScorer(Scorer):
    def __init__(self, name: str) -> None:
        self._model = LanguageModel.load(checkpoint_folder(name), name, torch.float32).to(best_device())
        if self._model.is_encoder_decoder:
            raise StoryError(
                f"{name} does not read from left to right. Choose a causal model, such as GPT-2."
            )
        self.max_length = int(min(MAX_TOKENS, self._model.max_length))

    def close(self) -> None:
        vars(self).pop("_model", None)

    def encode(self, text: str) -> list[int]:
        return self._model.encode(text)

    @property
    def start(self) -> int | None:
        return next(iter(self._model.tokenizer.encode("")), None)

    @torch.inference_mode()
    def logits(self, tree: PrefixTree, nodes: Sequence[int]) -> Iterator[NDArray[np.float32]]:
        network, left = self._model.network, set(nodes)
        # Branches are in the order of their nodes, so what each adds comes after all that is given already.
        for branch in tree.branches:
            tokens = torch.tensor([[tree.tokens[node] for node in branch]], device=network.device)
            places = [place for place, node in enumerate(branch) if node in left]
            left.difference_update(branch)
            yield from network(tokens, use_cache=False).logits[0, places].cpu().numpy()
