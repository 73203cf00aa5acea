"""transformers, for the architectures that are not converted for llama.cpp."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError

from talewright.errors import StoryError
from talewright.runtime.engines.base import BATCH, MIN_P, TOP_K, Advance, Engine, Request, too_long


class TransformersEngine(Engine):
    def __init__(self, folder: Path, name: str) -> None:
        self.name = name
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        offline: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
        try:
            self._tokenizer: Any = transformers.AutoTokenizer.from_pretrained(
                folder, padding_side="left", **offline
            )
            model: Any = transformers.AutoModelForCausalLM.from_pretrained(
                folder, use_safetensors=True, **offline
            )
        except (OSError, ValueError, SafetensorError) as error:
            raise StoryError(
                f"{name} cannot be loaded as a model that writes text: {str(error).splitlines()[0][:200]} "
                "Choose a chat model with safetensors weights."
            ) from error
        self._model = model.to(torch.accelerator.current_accelerator(check_available=True) or "cpu")
        self._tokenizer.pad_token = self._tokenizer.pad_token or self._tokenizer.eos_token

    def close(self) -> None:
        vars(self).pop("_model", None)

    def write(self, requests: Sequence[Request], advance: Advance = lambda share: None) -> list[str]:
        total = sum(request.max_tokens for request in requests)
        groups = [requests[start : start + BATCH] for start in range(0, len(requests), BATCH)]
        return [text for group in groups for text in self._write_together(group, advance, 1 / total)]

    def _write_together(self, requests: Sequence[Request], advance: Advance, share: float) -> list[str]:
        prompts = [self._prompt(request) for request in requests]
        inputs = self._tokenizer(prompts, padding=True, add_special_tokens=False, return_tensors="pt")
        start, longest = inputs.input_ids.shape[1], max(request.max_tokens for request in requests)
        if start + longest > getattr(self._model.config, "max_position_embeddings", float("inf")):
            raise too_long()
        samplers = [_Sampler(request, self._tokenizer) for request in requests]

        def written(tokens: torch.Tensor, request: Request) -> str:
            return str(self._tokenizer.decode(tokens[start:][: request.max_tokens], skip_special_tokens=True))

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

        rows = self._model.generate(
            **inputs.to(self._model.device),
            do_sample=False,
            max_new_tokens=longest,
            pad_token_id=self._tokenizer.pad_token_id,
            logits_processor=[choose],
            stopping_criteria=[finished],
        )
        return [
            request.opening + request.before_stop(written(row, request))
            for row, request in zip(rows, requests, strict=True)
        ]

    def _prompt(self, request: Request) -> str:
        if not self._tokenizer.chat_template:
            return f"{request.prompt}\n\n{request.opening}"
        chat = self._tokenizer.apply_chat_template(
            request.messages, tokenize=False, add_generation_prompt=True, enable_thinking=False
        )
        return str(chat) + request.opening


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
