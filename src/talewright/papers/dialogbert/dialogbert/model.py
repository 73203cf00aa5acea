"""The network, and what it does once it is trained: score replies, write them, and restore order."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn

from talewright.papers.dialogbert.data import REPLY_TOKENS, Exchange, as_reply
from talewright.papers.dialogbert.dorn import Dorn
from talewright.papers.dialogbert.hierarchy import (
    Hierarchy,
    Tokens,
    by_length,
    layer_settings,
    start_as_average,
)
from talewright.papers.dialogbert.speaker import Speaker, drawn
from talewright.research.layers.config import Config
from talewright.research.layers.functional import pad_batch
from talewright.research.layers.vocabulary import BOS, EOS, PAD, Vocabulary
from talewright.runtime.language_model import token_nll
from talewright.writing.words import join_words

_AT_ONCE = 128


class DialogBert(nn.Module, Speaker):
    def __init__(self, config: Config) -> None:
        super().__init__()
        shape = config.shape
        self.config, self.vocabulary = config, Vocabulary(config.words)
        self.encoder = Hierarchy(shape, len(self.vocabulary))
        self.reply_places = nn.Parameter(torch.randn(REPLY_TOKENS, shape.width) / 2)
        self.decoder = nn.ModuleList(
            nn.TransformerDecoderLayer(**layer_settings(shape)) for _ in range(shape.layers)
        )
        start_as_average(self.decoder[-1].multihead_attn, 0.5)
        self.norm = nn.LayerNorm(shape.width)
        self.word_bias = nn.Parameter(torch.zeros(len(self.vocabulary)))
        self.regress = nn.Linear(shape.width, shape.width)
        self.dorn = Dorn(shape.width)

    def reply_losses(self, states: Tensor, mask: Tensor, replies: Sequence[Tokens]) -> Tensor:
        """Return -log p of each reply after its context: [replies]."""
        losses = states.new_zeros(len(replies), dtype=torch.float32)
        for group in by_length(replies):
            wanted = pad_batch([replies[index] for index in group], states.device)
            read = nn.functional.pad(wanted[:, :-1], (1, 0), value=BOS)
            real = wanted != PAD
            each = token_nll(self._logits(self._decode(read, states[group], mask[group])[real]), wanted[real])
            owners = torch.tensor(group, device=states.device).repeat_interleave(real.sum(1))
            losses = losses.index_add(0, owners, each.float())
        return losses

    @torch.inference_mode()
    def surprises(self, exchanges: Sequence[Exchange]) -> list[float]:
        replies = [as_reply(self.vocabulary.encode(each.reply)) for each in exchanges]
        return [
            loss
            for part, states, mask in self._read([each.context for each in exchanges])
            for loss in self.reply_losses(states, mask, replies[part]).tolist()
        ]

    @torch.inference_mode()
    def generate(self, contexts: Sequence[Sequence[str]], seeds: Sequence[int] | None = None) -> list[str]:
        texts = []
        for part, states, mask in self._read(contexts):
            for row in self._write(states, mask, seeds[part] if seeds else None):
                texts.append(join_words(self.vocabulary.decode(row)))
        return texts

    @torch.inference_mode()
    def ranks(self, shuffled: Sequence[Sequence[str]]) -> list[list[float]]:
        """Return DORN's score for each utterance of each context."""
        return [row for _, states, mask in self._read(shuffled) for row in self.dorn.listed(states, mask)]

    def _read(self, contexts: Sequence[Sequence[str]]) -> Iterator[tuple[slice, Tensor, Tensor]]:
        for first in range(0, len(contexts), _AT_ONCE):
            part = slice(first, first + _AT_ONCE)
            recent = [context[-self.config.shape.utterances :] or [""] for context in contexts[part]]
            yield part, *self.encoder.read(recent, self.vocabulary)

    def _write(self, states: Tensor, mask: Tensor, seeds: Sequence[int] | None) -> list[list[int]]:
        """Write all replies side by side. Those that have ended leave the batch."""
        rows: list[list[int]] = [[] for _ in states]
        going = list(range(len(rows)))
        for step in range(REPLY_TOKENS):
            read = pad_batch([[BOS, *rows[index]] for index in going], states.device)
            logits = self._logits(self._decode(read, states[going], mask[going])[:, -1]).float().cpu()
            words = [
                drawn(scores.numpy(), seeds[index] if seeds else None, step)
                for index, scores in zip(going, logits, strict=True)
            ]
            going = [index for index, word in zip(going, words, strict=True) if word != EOS]
            for index, word in zip(going, (word for word in words if word != EOS), strict=True):
                rows[index].append(word)
            if not going:
                break
        return rows

    def _decode(self, read: Tensor, states: Tensor, mask: Tensor) -> Tensor:
        hidden = self.encoder.spelt(read) + self.reply_places[: read.shape[1]]
        causal = nn.Transformer.generate_square_subsequent_mask(read.shape[1], device=read.device)
        for layer in self.decoder:
            hidden = layer(hidden, states, tgt_mask=causal, tgt_is_causal=True, memory_key_padding_mask=~mask)
        return hidden

    def _logits(self, hidden: Tensor) -> Tensor:
        return nn.functional.linear(self.norm(hidden), self.encoder.words.weight, self.word_bias)
