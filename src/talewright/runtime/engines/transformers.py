"""transformers, for the architectures and adapters that are not converted for llama.cpp."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import torch

from talewright.papers.lora.tuned import load_tuned
from talewright.runtime.adapters.saved import Adapter
from talewright.runtime.engines.base import BATCH, MIN_P, TOP_K, Advance, Engine, Request, too_long
from talewright.runtime.language_model import LanguageModel
from talewright.runtime.pretrained import best_device


class TransformersEngine(Engine):
    def __init__(self, model: LanguageModel, name: str) -> None:
        self.name, self._model, self._tokenizer = name, model, model.tokenizer

    @classmethod
    def load(cls, folder: Path, name: str, adapter: Adapter | None = None) -> Self:
        return cls(load_tuned(folder, name, adapter).to(best_device()), name)

    def close(self) -> None:
        vars(self).pop("_model", None)

    def write(self, requests: Sequence[Request], advance: Advance = lambda share: None) -> list[str]:
        total = sum(request.max_tokens for request in requests)
        size = 1 if self._model.has_encoder else BATCH
        groups = [requests[start : start + size] for start in range(0, len(requests), size)]
        return [text for group in groups for text in self._write_together(group, advance, 1 / total)]

    @torch.no_grad()
    def _write_together(self, requests: Sequence[Request], advance: Advance, share: float) -> list[str]:
        asked = [self._model.ask(request.prompt, request.opening) for request in requests]
        longest = max(request.max_tokens for request in requests)
        if max(len(prompt) + len(opening) for prompt, opening in asked) + longest > self._model.room:
            raise too_long()
        inputs, start = self._model.generation_inputs(asked)
        samplers = [_Sampler(request, self._tokenizer) for request in requests]

        def written(tokens: torch.Tensor, request: Request) -> str:
            # Decoded with the token before it, since some tokenisers drop a text's first space.
            known = tokens[start - 1 : start] if request.opening else tokens[:0]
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
            request.opening + request.before_stop(written(row, request))
            for row, request in zip(rows, requests, strict=True)
        ]


class _Sampler:
    """Adds noise to one row's scores, so that taking the highest is a draw from them (the Gumbel trick)."""

    def __init__(self, request: Request, tokenizer: Any) -> None:
        self._temperature = request.temperature
        self._generator = torch.Generator().manual_seed(request.seed)
        leanings = [
            (tokenizer.encode(text, add_special_tokens=False), bias)
            for text, bias in request.leanings.items()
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
