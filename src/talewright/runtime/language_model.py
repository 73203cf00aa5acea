"""A transformers model, its tokeniser and any trained vectors before its input: one way in for all uses."""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, Self

import torch
import transformers
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from talewright.papers.lora import model as soft
from talewright.runtime.pretrained import OFFLINE, report_load_errors

Tokens = Sequence[int]


class LanguageModel(nn.Module):
    """A causal model or an encoder-decoder, seen as something that replies to a prompt."""

    def __init__(self, network: Any, tokenizer: Any, name: str) -> None:
        super().__init__()
        self.network, self.tokenizer, self.name = network, tokenizer, name
        self.is_encoder_decoder = bool(network.config.is_encoder_decoder)
        self.prompt: soft.Vectors | None = None
        self.prefix: soft.Vectors | None = None
        self.encoder_prefix: soft.Vectors | None = None
        self.prefix_layout = [0, 0]
        """The counts of layers and of heads."""

    @classmethod
    def load(cls, folder: Path, name: str, dtype: torch.dtype | None = None, *, strict: bool = False) -> Self:
        """Load a model from its folder, at the precision that it was saved in unless one is given.

        Published models often hold spare weights, so only `strict` refuses those.
        """
        with report_load_errors(
            name, "a model that writes text", "Choose a chat model with safetensors weights."
        ):
            config = transformers.AutoConfig.from_pretrained(folder, **OFFLINE)
            maker: Any = transformers.AutoModelForCausalLM
            if config.is_encoder_decoder:
                maker = transformers.AutoModelForSeq2SeqLM
            elif type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING and not getattr(
                config, "is_decoder", False
            ):
                raise ValueError("It fills in gaps, and cannot go on with a text.")
            tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **OFFLINE)
            if tokenizer.eos_token_id is None or not tokenizer.encode("a", add_special_tokens=False):
                raise ValueError("Its tokeniser is missing, or has no token for the end of a text.")
            network, report = maker.from_pretrained(
                folder, use_safetensors=True, dtype=dtype or "auto", output_loading_info=True, **OFFLINE
            )
            if report["missing_keys"]:
                raise ValueError(f"It lacks the weight {min(report['missing_keys'])}.")
            if strict and report["unexpected_keys"]:
                raise ValueError(f"It has no place for the weight {min(report['unexpected_keys'])}.")
        return cls(network, tokenizer, name)

    @property
    def max_length(self) -> float:
        """The most tokens of prompt and reply together."""
        positions: float = getattr(self.network.config, "max_position_embeddings", float("inf"))
        return positions - self._lead

    def encode(self, text: str) -> list[int]:
        """Return the tokens of a user's text, in which a token's own spelling is only text."""
        return list(self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True))

    def encode_prompt(self, prompt: str, opening: str = "") -> tuple[list[int], list[int]]:
        """Return the tokens of a request, in the model's own template, and those of its reply's opening."""
        if self.is_encoder_decoder:
            return self.tokenizer.encode(prompt), self.encode(opening)
        chat = f"{prompt}\n\n"
        if self.tokenizer.chat_template:
            messages = [{"role": "user", "content": prompt}]
            chat = self.tokenizer.apply_chat_template(
                messages, tokenize=False, add_generation_prompt=True, enable_thinking=False
            )
        return self.tokenizer.encode(chat, add_special_tokens=False), self.encode(opening)

    def nll(self, prompts: Sequence[Tokens], replies: Sequence[Tokens], counts: Sequence[int]) -> Tensor:
        """Return -log p of the last `count` tokens of each reply, summed for each: [batch]."""
        wholes = self._rows(prompts, replies)
        first = min(len(whole) - count for whole, count in zip(wholes, counts, strict=True))
        wanted = self._padded(wholes)[:, first:]
        marks = [
            [0] * (len(whole) - count) + [1] * count for whole, count in zip(wholes, counts, strict=True)
        ]
        scored = self._padded(marks)[:, first:]
        return (token_nll(self.logits(prompts, replies, wanted.shape[1]), wanted) * scored).sum(1)

    def logits(self, prompts: Sequence[Tokens], replies: Sequence[Tokens], last: int) -> Tensor:
        """Return the scores for the tokens in the last places of the rows: [batch, last, vocabulary]."""
        # Padding on the right needs no mask, since no token looks ahead.
        rows = self._padded(self._rows(prompts, replies))[:, :-1]
        inputs = {"input_ids": rows, "logits_to_keep": last}
        if self.is_encoder_decoder:
            inputs = self._encoded(prompts) | {"decoder_input_ids": rows}
        cache = self._cache(len(rows))
        logits: Tensor = self.network(**inputs, cache=cache, use_cache=cache is not None).logits
        return logits if logits.shape[1] == last else logits[:, -last:]

    def generation_inputs(self, asked: Sequence[tuple[Tokens, Tokens]]) -> tuple[dict[str, Any], int]:
        """Return the arguments for `generate`, and how many tokens its rows start with.

        Given a cache, `generate` skips as many tokens as that holds, so stand-ins are put before each row.
        An encoder-decoder's openings must be of one length.
        """
        cache = self._cache(len(asked))
        inputs: dict[str, Any] = {} if cache is None else {"cache": cache}
        if self.is_encoder_decoder:
            lead = [self.network.config.decoder_start_token_id] * (1 + (self._lead if self.prefix else 0))
            rows = self._padded([[*lead, *opening] for _, opening in asked])
            inputs |= self._encoded([prompt for prompt, _ in asked]) | {"decoder_input_ids": rows}
            return inputs, rows.shape[1]
        joined = [[*prompt, *opening] for prompt, opening in asked]
        rows = nn.functional.pad(self._padded(joined, "left"), (self._lead, 0))
        mask = nn.functional.pad(
            self._padded([[1] * len(row) for row in joined], "left"), (self._lead, 0), value=1
        )
        return inputs | {"input_ids": rows, "attention_mask": mask}, rows.shape[1]

    @property
    def _lead(self) -> int:
        vectors = self.prefix or self.prompt
        return len(vectors.table) if vectors else 0

    def _rows(self, prompts: Sequence[Tokens], replies: Sequence[Tokens]) -> list[list[int]]:
        """Return each reply after what the decoder reads before it."""
        starts = (
            [[self.network.config.decoder_start_token_id]] * len(prompts)
            if self.is_encoder_decoder
            else prompts
        )
        return [[*start, *reply] for start, reply in zip(starts, replies, strict=True)]

    def _padded(self, rows: Sequence[Tokens], side: str = "right") -> Tensor:
        tensors = [torch.tensor(row, device=self.network.device) for row in rows]
        return pad_sequence(tensors, batch_first=True, padding_side=side)

    def _cache(self, batch: int) -> Any:
        """Return the keys and values that the decoder sees before its first token, if there are any."""
        if self.prefix:
            layers, heads = self.prefix_layout
            cache = soft.as_cache(self.prefix().to(self.network.dtype), layers, heads, batch)
            return (
                transformers.EncoderDecoderCache(cache, transformers.DynamicCache())
                if self.is_encoder_decoder
                else cache
            )
        if self.prompt and not self.is_encoder_decoder:
            # The soft prompt is the same for every row, so it is read once.
            cache = self.network.base_model(inputs_embeds=self.prompt()[None], use_cache=True).cache
            cache.batch_repeat_interleave(batch)
            return cache
        return None

    def _encoded(self, prompts: Sequence[Tokens]) -> dict[str, Any]:
        encoder = self.network.get_encoder()
        words = self.network.get_input_embeddings()(self._padded(prompts))
        mask = self._padded([[1] * len(prompt) for prompt in prompts])
        prefix = self.encoder_prefix() if self.encoder_prefix else None
        skipped = 0 if prefix is None else len(prefix)
        lead = self.prompt() if self.prompt else words.new_zeros(skipped, words.shape[2])
        words = torch.cat([lead.expand(len(words), -1, -1), words], dim=1)
        mask = nn.functional.pad(mask, (len(lead), 0), value=1)
        with nullcontext() if prefix is None else soft.with_encoder_prefix(encoder, prefix):
            encoded = encoder(inputs_embeds=words, attention_mask=mask)
        encoded["last_hidden_state"] = encoded.last_hidden_state[:, skipped:]
        return {"encoder_outputs": encoded, "attention_mask": mask[:, skipped:]}


def token_nll(logits: Tensor, wanted: Tensor) -> Tensor:
    """Return -log p of each wanted token, [...], from logits [..., vocabulary], which are overwritten.

    torch's own makes three more tensors the size of the logits, each as large as several layers' activations.
    """
    precise = logits.to(torch.promote_types(logits.dtype, torch.float32))
    result: Tensor = _InPlaceNLL.apply(precise, wanted[..., None])  # type: ignore[no-untyped-call]
    return result


class _InPlaceNLL(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, logits: Tensor, wanted: Tensor) -> Tensor:
        odds = logits.detach()
        picked = odds.sub_(odds.amax(-1, keepdim=True)).gather(-1, wanted)
        total = odds.exp_().sum(-1, keepdim=True)
        context.save_for_backward(odds, total, wanted)
        return (total.log() - picked).squeeze(-1)

    @staticmethod
    def backward(context: Any, slope: Tensor) -> tuple[Tensor, None]:
        odds, total, wanted = context.saved_tensors
        slope = slope[..., None]
        return odds.mul_(slope / total).scatter_add_(-1, wanted, -slope), None
