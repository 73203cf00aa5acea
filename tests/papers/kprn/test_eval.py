"""The data sets, the split, the metrics and the baselines."""

import gzip
from itertools import permutations

import numpy as np
import pytest
import toy_library
from sklearn.linear_model import Ridge
from sklearn.metrics import ndcg_score

import talewright
from talewright import StoryError
from talewright.papers.kprn.data import read_interactions, split_reads
from talewright.papers.kprn.eval import make_cases
from talewright.recommending import rankers
from talewright.recommending.graph import ITEM, Fact, Graph
from talewright.recommending.rankers import RankerSettings
from talewright.research.metrics.ranking import hit_and_ndcg


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    return toy_library.write_recbole(tmp_path_factory.mktemp("sets") / "films")


def write(folder, files):
    for name, text in files.items():
        content = text.replace(" ", "\t").replace("_~", " ").encode()
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    return folder


def test_recbole_files_are_joined_by_their_links(tmp_path):
    files = {
        "m.inter": "\ufeffitem_id:token user_id:token rating:float\r\n1 u 5\r\n2 u 3\r\n2 u 4\r\n\r\n",
        "m.item": "item_id:token movie_title:token_seq class:token_seq\n1 Toy_~Story Fun_~Kids\n3 Heat\n",
        "m.link": "item_id:token entity_id:token\n1 m.a\n",
        "m.kg": "head_id:token relation_id:token tail_id:token\nm.a actor m.p\nm.p born m.c\n",
    }
    data = read_interactions(write(tmp_path, files))
    actor = ("tail of actor", "m.p")
    assert (data.items, data.reads) == ({"1", "2", "3"}, {("u", "1"), ("u", "2")})
    assert data.facts == {
        Fact((ITEM, "1"), "actor", actor),
        Fact(actor, "born", ("tail of born", "m.c")),
        *(Fact((ITEM, "1"), "class", ("class", genre)) for genre in ("Fun", "Kids")),
    }
    assert read_interactions(tmp_path / "m.inter") == data


def test_book_crossings_negatives_are_not_reads(tmp_path):
    files = {"ripplenet/ratings_final.txt": "0 0 1\n0 1 0\n", "ripplenet/kg_final.txt.gz": "7 2 1\n"}
    data = read_interactions(write(tmp_path, files))
    assert (data.items, data.reads) == ({"0", "1"}, {("0", "0")})
    assert data.facts == {Fact(("head of 2", "7"), "2", (ITEM, "1"))}


def test_the_authors_paths_are_taken_apart_and_their_test_edges_set_aside(tmp_path):
    files = {
        "positive_matrix.tsv.translated": "u1 s1 r1-s2-r4-u2-r1###r1-s3-r6-p1-r3 1\n",
        "negative_matrix.tsv.translated": "u2 s4 r1-s2-r5-t0-r2 -1\n",
        "test_matrix.tsv.translated": "u1 s3 r1-s3-r6-p1-r3 1\nu1 s5 r1-s2-r5-t0-r2 -1\n",
    }
    data = read_interactions(write(tmp_path, files))
    training, validation, test = split_reads(data)
    assert test == [("u1", "s3")]
    assert {*training, *validation} == {("u1", "s1"), ("u1", "s2"), ("u2", "s1"), ("u2", "s2")}
    assert Fact((ITEM, "s3"), "r6", ("p", "p1")) in data.facts
    assert talewright.evaluate("recommend", "walk", tmp_path).metrics["hit@1"] == 1


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"m.inter": "1 2\n"}, "Line 1 .* a header with user_id and item_id"),
        ({"m.inter": "user_id:token item_id:token\n1 2\n3\n"}, "Line 3"),
        ({"ratings_final.txt": "0 1 1\n0 2 five\n"}, "Line 2"),
        ({"test.translated": "u1 s1 r1-s2 1\n"}, "Line 1 .* their paths"),
        ({"notes.txt": ""}, "holds no .inter file"),
        ({"m.inter": ""}, "nothing for the recommend job"),
    ],
)
def test_a_damaged_set_is_refused_with_the_cause(files, cause, tmp_path):
    with pytest.raises(StoryError, match=cause):
        talewright.evaluate("recommend", data=write(tmp_path, files))


@pytest.mark.parametrize("seed", range(10))
def test_ndcg_is_scikit_learns_with_ties_and_without(seed):
    scores = np.random.default_rng(seed).integers([6, 1000][seed % 2], size=20).astype(float)
    expected = [ndcg_score([np.arange(20) == 0], [scores], k=k) for k in range(1, 16)]
    assert hit_and_ndcg(scores[0], scores[1:])[1] == pytest.approx(expected)


def test_a_tie_counts_as_the_mean_of_every_way_to_break_it():
    ranks = [2 + order.index("right") for order in permutations(["right", "a", "b"])]
    expected = [np.mean([rank <= k for rank in ranks]) for k in range(1, 16)]
    assert hit_and_ndcg(1, np.array([2.0, 1, 1, 0]))[0] == pytest.approx(expected)


def test_negatives_are_never_read_and_do_not_depend_on_what_else_is_scored():
    reads = [(f"u{n % 7}", str(n)) for n in range(140)]
    graph, held_out = Graph(map(str, range(160)), reads[:100], []), reads[100:]
    first = next(make_cases(graph, held_out, held_out))
    own = {item for reader, item in reads if reader == "u0"}
    for negatives in first.negatives:
        names = {graph.entities[item][1] for item in negatives}
        assert len(names) == 100 and not names & own
    assert len(first.never_read) == 160 - len(own)
    last = max(read for read in held_out if read[0] == "u0")
    assert next(make_cases(graph, [last], held_out)).negatives[0].tolist() == first.negatives[-1].tolist()


def test_ease_is_a_ridge_regression_for_each_item(films):
    data = read_interactions(films)
    graph = Graph(data.items, data.reads, [])
    table, reader, items = (
        graph.matrix.toarray().astype(float),
        graph.reader("Child 4"),
        np.arange(graph.num_items),
    )
    expected = [
        Ridge(alpha=5, fit_intercept=False).fit(others, table[:, item]).predict(others[[reader]])[0]
        for item in items
        for others in [np.delete(table, item, axis=1)]
    ]
    assert rankers.ease(graph, RankerSettings(ridge=5))(reader, items) == pytest.approx(expected, abs=1e-5)


def test_mf_without_confidence_shrinks_the_singular_values(films):
    data = read_interactions(films)
    graph = Graph(data.items, data.reads, [])
    left, values, right = np.linalg.svd(graph.matrix.toarray(), full_matrices=False)
    expected = (left[:, :6] * (values[:6] - 4)) @ right[:6]
    rank = rankers.mf(graph, RankerSettings(factors=6, confidence=0, penalty=4))
    reader = graph.reader("Child 4")
    assert rank(reader, np.arange(graph.num_items)) == pytest.approx(expected[reader], abs=0.01)


@pytest.mark.parametrize("method", ["default", "walk", "ease", "mf"])
def test_each_method_finds_the_tastes_that_popularity_cannot(method, films):
    result = talewright.evaluate("recommend", method, films, settings={"penalty": 3})
    popular = talewright.evaluate("recommend", "popular", films)
    assert result.examples == popular.examples
    assert result.metrics["hit@10"] > 0.7 > 0.25 > popular.metrics["hit@10"]
    for ending in ("", "_all"):
        hits = [result.metrics[f"hit@{k}{ending}"] for k in range(1, 16)]
        assert hits == sorted(hits) and hits[0] == result.metrics[f"ndcg@1{ending}"]
    shares = [result.metrics.get(f"share_{part}", 0) for part in ("new_readers", "few_books", "many_books")]
    assert sum(shares) == pytest.approx(1, abs=1e-3)
