"""Many stories at once: the analyses and writing rules of the ROCStories paper."""

from talewright.read.corpus.lint import corpus_lint
from talewright.read.corpus.stats import corpus_stats

__all__ = ["corpus_lint", "corpus_stats"]
