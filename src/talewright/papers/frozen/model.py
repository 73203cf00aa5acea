"""The model: an eye, a linear map to a few tokens, and a language model that reads them among its words."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import torch
import transformers
from pydantic import BaseModel, PositiveInt
from torch import Tensor, nn
from torch.nn.functional import linear
from torch.nn.utils.rnn import pad_sequence

from talewright.errors import StoryError
from talewright.papers.frozen.eyes import LearningEye, PretrainedEye
from talewright.papers.frozen.prompts import END, Prompt, pictures_in
from talewright.papers.frozen.settings import NF_RESNETS
from talewright.research.training.objective import Objective
from talewright.runtime.language_model import LanguageModel, token_nll
from talewright.runtime.model_files import checkpoint_folder
from talewright.runtime.progress import batches
from talewright.vision.pictures import Picture

_LONGEST_CAPTION = 48
_CAPTIONS_AT_ONCE = 8
# The linear map learns best at many times the rate that a ResNet or a language model can bear.
_PACE = 16
# Adam moves one bias no faster than each of the many weights beside it. Unless it is hurried, the features
# have to say "a caption comes next", and for an unfamiliar picture they do not.
_BIAS_PACE = 32


class Config(BaseModel, frozen=True, extra="forbid"):
    writer: str
    encoder: str
    side: PositiveInt
    tokens: PositiveInt
    dropout: float
    blind: bool
    language: Literal["frozen", "tuned", "new"]


class Lesson(NamedTuple):
    picture: Picture
    caption: str


class Frozen(Objective[Lesson]):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config, name = config, config.writer
        self.language = LanguageModel.load(checkpoint_folder(name), name, torch.float32)
        if self.language.is_encoder_decoder:
            raise StoryError(f"{name} is an encoder-decoder. Choose a model such as GPT-2 or SmolLM2.")
        lm_config = self.language.network.config
        if config.language == "new":
            self.language.network = transformers.AutoModelForCausalLM.from_config(
                lm_config, dtype=torch.float32
            )
        self.language.requires_grad_(config.language != "frozen")
        self.eye = (
            LearningEye(config.encoder, config.side, config.blind)
            if config.encoder in NF_RESNETS
            else PretrainedEye(config.encoder, config.blind)
        )
        words = self.language.network.get_input_embeddings().weight
        self.project = nn.Linear(self.eye.width, config.tokens * words.shape[1])
        self.project.weight.detach().div_(_PACE)
        self.project.bias.detach().zero_()
        # The prefix is in units of the words' own size, so one learning rate suits any language model.
        is_new = config.language == "new"
        self._scale = _PACE * float(lm_config.initializer_range if is_new else words.detach().std())
        self.dropout = nn.Dropout(config.dropout)

    def prefixes(self, pictures: Sequence[Picture]) -> Tensor:
        """Return (pictures, tokens, the language model's width)."""
        seen = self.dropout(self.eye(pictures).to(self.project.weight.device))
        prefixes = self._scale * linear(seen, self.project.weight, _BIAS_PACE * self.project.bias)
        return prefixes.view(len(pictures), self.config.tokens, -1)

    def study(self, prompts: Sequence[Prompt]) -> None:
        self.eye.study(pictures_in(prompts))

    def embedded(self, prompts: Sequence[Prompt]) -> list[Tensor]:
        """Return each prompt as (length, width), after a line's end.

        A language model parks its spare attention on the first token and reads little from it, so that must
        not be a picture's.
        """
        pictures = pictures_in(prompts)
        prefixes = dict(zip(pictures, self.prefixes(pictures), strict=True)) if pictures else {}
        return [
            torch.cat(
                [
                    prefixes[part] if isinstance(part, Picture) else self.words(self.language.encode(part))
                    for part in (END, *prompt)
                ]
            )
            for prompt in prompts
        ]

    def words(self, tokens: Sequence[int] | Tensor) -> Tensor:
        numbers = torch.as_tensor(tokens, dtype=torch.long, device=self.project.weight.device)
        vectors: Tensor = self.language.network.get_input_embeddings()(numbers)
        return vectors

    def forward(self, examples: Sequence[Lesson]) -> Tensor:
        network = self.language.network
        if self.config.language == "frozen":
            network.eval()
        leads = self.embedded([[each.picture] for each in examples])
        wanted = list(map(self._wanted, examples))
        rows = [torch.cat([lead, self.words(each[:-1])]) for lead, each in zip(leads, wanted, strict=True)]
        # Padding on the right needs no mask, since no token looks ahead.
        states = network.base_model(inputs_embeds=pad_sequence(rows, batch_first=True), use_cache=False)
        first = len(leads[0]) - 1
        scored = [row[first : first + len(each)] for row, each in zip(states[0], wanted, strict=True)]
        tokens = torch.tensor([token for each in wanted for token in each], device=network.device)
        return token_nll(network.get_output_embeddings()(torch.cat(scored)), tokens).sum()

    def num_terms(self, example: Lesson) -> int:
        return len(self._wanted(example))

    def micro_batches(self, examples: Sequence[Lesson]) -> Iterable[Sequence[Lesson]]:
        return batches(sorted(examples, key=self.num_terms), _CAPTIONS_AT_ONCE)

    def _wanted(self, example: Lesson) -> list[int]:
        return [*self.language.encode(f" {example.caption}"), *self.language.encode(END)][:_LONGEST_CAPTION]
