"""Teaching the writer a voice by LoRA, prefix, prompt or full tuning, and the job that scores them."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from talewright.papers.lora.config import _JOB as _JOB
from talewright.papers.lora.config import LEARNERS as LEARNERS
from talewright.papers.lora.config import FullSettings as FullSettings
from talewright.papers.lora.config import LoraSettings as LoraSettings
from talewright.papers.lora.config import PrefixSettings as PrefixSettings
from talewright.papers.lora.config import PromptSettings as PromptSettings
from talewright.papers.lora.config import TuningSettings as TuningSettings
from talewright.papers.lora.data import read_stories as read_stories
from talewright.papers.lora.data import split_stories as split_stories
from talewright.research.job import EvalRequest as EvalRequest
from talewright.research.job import Job as Job
from talewright.research.metrics.scores import Scores as Scores
from talewright.research.training.learners import Learner as Learner
from talewright.runtime.extras import require_models as require_models
from talewright.runtime.model_files import is_adapter as is_adapter

if TYPE_CHECKING:
    from talewright.research.training.run import Run as Run
    from talewright.runtime.language_model import LanguageModel as LanguageModel
