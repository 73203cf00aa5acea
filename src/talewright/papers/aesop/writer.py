"""Writer: from a story with one text masked, that text, by the object decoder run over words."""

import re
from collections.abc import Sequence

import torch
from torch import Tensor

from talewright.papers.aesop.decoders import Chooser
from talewright.papers.aesop.network import AT_ONCE, PanelNetwork
from talewright.papers.aesop.numbering import NAME, PLURAL, SLOTS, Seen
from talewright.papers.aesop.panels import Window
from talewright.papers.aesop.settings import Config
from talewright.research.layers.functional import pad_batch, sample_top_p
from talewright.research.layers.vocabulary import BOS, EOS, MASK
from talewright.runtime.progress import batches
from talewright.story.phrases import plural_of
from talewright.writing.words import join_words

NUCLEUS = 0.8
_LONGEST = 60
_WHOLE_SENTENCES = re.compile(r'.*[.!?]"?', re.DOTALL)


class Writer(PanelNetwork):
    def __init__(self, config: Config) -> None:
        super().__init__(config)
        words = len(self.numbering.words)
        choices = words + len(self.numbering.objects)
        self.chooser = Chooser(config.shape, self.encoder.modalities, choices, first_object=words)

    def num_terms(self, example: Window) -> int:
        return len(example.wanted.words[: self.page_words]) + 1

    def losses(self, windows: Sequence[Window]) -> Tensor:
        memory, seen = self.read(windows)
        texts = (self.numbering.written(*each) for each in zip(windows, (s.slots for s in seen), strict=True))
        tokens = pad_batch([[BOS, *[*text, EOS][: self.page_words]] for text in texts], self.encoder.device)
        table = self._table()
        inputs = self.encoder.word_norm(table[self.encoder.forgotten(tokens[:, :-1])])
        return self.chooser.surprises(inputs, tokens[:, 1:], memory, table).sum(1)

    @torch.inference_mode()
    def write(self, windows: Sequence[Window], count: int, seed: int) -> list[list[str]]:
        """Return `count` texts for each gap, by nucleus sampling."""
        chance = torch.Generator().manual_seed(seed % 2**63)
        groups = batches(windows, max(AT_ONCE // count, 1))
        texts = [text for batch in groups for text in self._write(batch, count, chance)]
        return list(map(list, batches(texts, count)))

    def _table(self) -> Tensor:
        return torch.cat([self.encoder.vectors.words.weight, self.encoder.vectors.table()])

    def _write(self, windows: Sequence[Window], count: int, chance: torch.Generator) -> list[str]:
        memory, seen = self.read(windows)
        table, state = self._table(), None
        spellings = [self._spellings(*each) for each in zip(windows, seen, strict=True)]
        allowed = torch.zeros(len(windows), len(table), device=table.device)
        allowed[:, MASK + 1 : len(self.numbering.words)] = allowed[:, EOS] = 1
        allowed[:, self.numbering.words.to_ids([NAME])] = 0
        for row, each in enumerate(spellings):
            allowed[row, list(each)] = 1
        owners = torch.arange(len(windows), device=table.device).repeat_interleave(count)
        tokens = torch.full((len(owners), 1 + _LONGEST), EOS, device=table.device)
        tokens[:, 0] = BOS
        # Only the texts that have not ended go through the model.
        rows, memory = torch.arange(len(owners), device=table.device), memory.rows(owners)
        for step in range(1, 1 + _LONGEST):
            inputs = self.encoder.word_norm(table[tokens[rows, step - 1 : step]])
            chances, state = self.chooser.chances(inputs, tokens[rows, :step], memory, table, state)
            tokens[rows, step] = sample_top_p(chances * allowed[owners[rows]], NUCLEUS, chance)
            if not (going := tokens[rows, step] != EOS).all():
                rows, memory, state = rows[going], memory.rows(going), state[:, going]
            if not len(rows):
                break
        return [self._spelt(row[1:], spellings[place // count]) for place, row in enumerate(tokens.tolist())]

    def _spellings(self, window: Window, seen: Seen) -> dict[int, str]:
        """Return what the objects that may be written are called, by their numbers among the tokens."""
        cast = window.board.cast
        names = {item.id: item.noun for item in window.shown.items if item.noun}
        if self.pixels:
            names = {id: noun for id, noun in self.config.objects.items() if id not in SLOTS}
        names |= {id: cast[id][0] for id in (*seen.slots, *names, *window.shown.ids) if id in cast}
        numbers = self.numbering.ids(names, seen.slots)
        return {
            len(self.numbering.words) + number: name
            for number, name in zip(numbers, names.values(), strict=True)
            if number > MASK
        }

    def _spelt(self, tokens: list[int], spellings: dict[int, str]) -> str:
        words: list[str] = []
        for token in tokens[: tokens.index(EOS)] if EOS in tokens else tokens:
            word = spellings.get(token) or self.numbering.words.decode([token])[0]
            if word != PLURAL:
                words.append(word)
            elif words:
                start, space, noun = words[-1].rpartition(" ")
                words[-1] = start + space + plural_of(noun)
        text = _typed(words)
        whole = _WHOLE_SENTENCES.match(text)
        text = whole[0] if whole else f"{text.rstrip(',;: ')}." if text else ""
        return text + '"' * (text.count('"') % 2)


def _typed(words: Sequence[str]) -> str:
    text = re.sub(r" (?=n't\b|'\w)", "", join_words(words))
    text = re.sub(
        r'" ?([^"]*?) ?("|$)', lambda found: f'"{found[1][:1].upper()}{found[1][1:]}{found[2]}', text
    )
    return re.sub(r'(?<=\." )\w', lambda found: found[0].upper(), text)
