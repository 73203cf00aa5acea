"""What recommending costs: sampling beside training, a graph beside one ten times larger, and one answer.

python benchmarks/recommending.py DATA CATALOGUE

DATA is a set for `eval recommend`, and CATALOGUE is goodbooks-10k's books.csv.gz.
"""

import gc
import random
import statistics
import sys
import time
import tracemalloc
from pathlib import Path

import numpy as np
import torch

import talewright
from talewright.files.tables import read_table
from talewright.papers.kprn.config import KprnSettings
from talewright.papers.kprn.data import read_interactions
from talewright.papers.kprn.model import Ranking, lessons, untrained
from talewright.recommending.graph import ITEM, Fact, Graph
from talewright.recommending.loading import read_library
from talewright.research.training.run import disable_malloc_trim

SETTINGS = KprnSettings()
ROUNDS = 9


def seconds(work):
    gc.freeze()  # Or the collector's passes over torch and the input would be timed too.
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def prepared(items, reads, facts):
    graph = Graph(items, reads, facts)
    return Ranking(untrained(graph, SETTINGS), graph), lessons(graph, list(reads))


def sampling_beside_training(path):
    data = read_interactions(path)
    objective, examples = prepared(data.items, data.reads, data.facts)
    optimiser = torch.optim.AdamW(objective.parameters(), fused=True)
    sampling = training = 0.0
    for _ in range(60):
        batch = random.sample(examples, SETTINGS.batch_size)
        start = time.perf_counter()
        pairs = [objective.sample(lesson) for lesson in batch]
        sampled = time.perf_counter()
        objective.loss(batch, pairs).backward()
        optimiser.step()
        optimiser.zero_grad()
        sampling, training = sampling + sampled - start, training + time.perf_counter() - sampled
    print(
        f"sampling {sampling:.1f} s, training {training:.1f} s: {sampling / training:.2f} (target: under 1)"
    )


def generated(readers):
    """Items and facts are as unevenly popular as real ones, so the hubs grow with the graph."""
    chance, items = np.random.default_rng(0), 2 * readers

    def popular(kinds, count):
        weights = 1 / (np.arange(kinds) + 10.0)
        return chance.choice(kinds, count, replace=False, p=weights / weights.sum())

    reads = {(str(reader), str(item)) for reader in range(readers) for item in popular(items, 40)}
    facts = {
        Fact((ITEM, str(item)), str(tail % 5), ("fact", str(tail)))
        for item in range(items)
        for tail in popular(items // 2, 8)
    }
    return [str(item) for item in range(items)], reads, facts


def one_pass(data):
    objective, examples = prepared(*data)
    for lesson in examples:
        objective.sample(lesson)


def ten_times_larger():
    costs = []
    for readers in (500, 5_000):
        data = generated(readers)
        taken = seconds(lambda data=data: one_pass(data))
        tracemalloc.start()
        objective, examples = prepared(*data)
        for lesson in examples[:200]:
            objective.sample(lesson)
        weights = sum(weight.nbytes for weight in objective.parameters())
        costs.append(
            (len(data[1]) + len(data[2]), taken, (tracemalloc.get_traced_memory()[1] + weights) / 1e6)
        )
        tracemalloc.stop()
        print("{:,} edges: {:.1f} s to build and sample an epoch, {:.0f} MB".format(*costs[-1]))
    ratios = (large / small for small, large in zip(*costs, strict=True))
    print("edges {:.1f} times, time {:.1f}, memory {:.1f} (target: at most 12)".format(*ratios))


def answer_beside_loading(catalogue):
    works = {
        "table": lambda: read_table(catalogue, ["title"]),
        "catalogue": lambda: read_library(catalogue),
        "answer": lambda: talewright.recommend(catalogue, ["The Hunger Games", "Matilda"]),
    }
    rounds = [[seconds(work) for work in works.values()] for _ in range(ROUNDS)]
    table, loading, answer = map(statistics.median, zip(*rounds, strict=True))
    print(f"reading the cells {table:.3f} s, loading {loading:.3f} s, loading and answering {answer:.3f} s")
    print(f"{answer / loading:.2f} times loading (target: at most 3), {answer / table:.2f} times the cells")


if __name__ == "__main__":
    answer_beside_loading(Path(sys.argv[2]))
    disable_malloc_trim()
    sampling_beside_training(Path(sys.argv[1]))
    ten_times_larger()
