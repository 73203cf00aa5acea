"""Hit rate and NDCG, where one right item is ranked among wrong ones."""

import numpy as np
from numpy.typing import NDArray

CUTOFFS = 15


def hits_and_gains(right: float, wrong: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return (2, CUTOFFS): hit@k and ndcg@k from k = 1. Ties count as if they were broken at random."""
    better, equal = int((wrong > right).sum()), int((wrong == right).sum())
    chances = np.zeros(CUTOFFS)
    chances[better : better + equal + 1] = 1 / (equal + 1)
    return np.cumsum([chances, chances / np.log2(np.arange(CUTOFFS) + 2)], axis=1)
