"""KPRN (Wang et al., AAAI 2019): an LSTM reads each path from a reader to an item, and scores it."""

from talewright.papers.kprn.config import KprnSettings
from talewright.research.training.learners import NetworkLearner

KPRN = NetworkLearner("kprn", "recommend", KprnSettings, "talewright.papers.kprn.model")
