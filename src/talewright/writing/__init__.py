"""From a premise to a title and pages."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from talewright.runtime.engines import Engine as Engine
from talewright.writing.brief import Brief as Brief
from talewright.writing.cast import NamePlaceholders as NamePlaceholders
from talewright.writing.cast import mentions_name as mentions_name
from talewright.writing.cast import substitute_brief as substitute_brief
from talewright.writing.context import WritingContext as WritingContext
from talewright.writing.drafting import write_arc as write_arc
from talewright.writing.drafting import write_draft as write_draft
from talewright.writing.drafting import write_one_shot as write_one_shot
from talewright.writing.methods import choose_title as choose_title
from talewright.writing.page_by_page import plan_beats as plan_beats
from talewright.writing.page_by_page import write_from_beats as write_from_beats
from talewright.writing.page_by_page import write_from_captions as write_from_captions
from talewright.writing.prompts import introduce_others as introduce_others
from talewright.writing.ranking import Critic as Critic
from talewright.writing.rewriting import _rewrite as _rewrite
from talewright.writing.rewriting import replace_unfit_pages as replace_unfit_pages
