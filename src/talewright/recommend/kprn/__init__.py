"""KPRN (Wang et al., AAAI 2019): an LSTM reads each path from a reader to an item, and scores it."""

from talewright.recommend.settings import KprnSettings
from talewright.runtime.training.networks import NetworkLearner

KPRN = NetworkLearner("kprn", "recommend", KprnSettings, "talewright.recommend.kprn.model")
