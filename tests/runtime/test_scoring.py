"""The scorers, against the plainest use of transformers."""

import pytest
import tiny
import torch
import transformers
from commands import SMALL_WRITER
from hypothesis import given, settings
from hypothesis import strategies as st
from servers import dead_url

from talewright import StoryError
from talewright.runtime.embeddings import MODEL, SentenceEmbedder
from talewright.runtime.engines import open_scorer
from talewright.runtime.engines.portable import PortableScorer
from talewright.runtime.engines.scoring import PrefixTree
from talewright.runtime.model_files import checkpoint_folder

PAIRS = [
    ("Mia was thirsty. She went to the kitchen.", " She drank some water."),
    ("", "The hen sat down."),
    ("Mia was thirsty. She went to the kitchen.", " She drank a purple trombone."),
    ("Mia was thirsty.", " She went to the kitchen."),
    ("Mia was thirsty. She went to the kitchen.", " She drank some water."),
]


def reference_nll(folder, pairs):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    for context, text in pairs:
        before, after = tokenizer.encode("\n") + tokenizer.encode(context), tokenizer.encode(text)
        with torch.no_grad():
            loss = model(
                torch.tensor([before + after]), labels=torch.tensor([[-100] * len(before) + after])
            ).loss
        yield float(loss) * len(after), len(after)


@pytest.fixture(scope="module")
def expected():
    return list(reference_nll(checkpoint_folder(SMALL_WRITER), PAIRS))


@pytest.mark.parametrize("engine", ["native", "portable"])
def test_llama_cpp_scores_as_transformers_does_up_to_quantisation(engine, small_gguf, expected):
    if engine == "native":
        pytest.importorskip("llama_cpp")
    with open_scorer(SMALL_WRITER) if engine == "native" else PortableScorer(small_gguf) as scorer:
        together = scorer.nll(PAIRS)
        alone = [scorer.nll([pair])[0] for pair in PAIRS]
    assert [each.tokens for each in together] == [tokens for _, tokens in expected]
    assert [each.nats for each in together] == pytest.approx([nats for nats, _ in expected], rel=0.12)
    assert [each.nats for each in together] == pytest.approx([each.nats for each in alone], rel=0.03)


def test_another_architecture_is_scored_exactly_and_a_long_context_loses_its_start(tmp_path):
    folder = tiny.write_writer("gpt2", tmp_path)
    with open_scorer(str(folder)) as scorer:
        assert scorer.nll(PAIRS) == [pytest.approx(each, rel=1e-4) for each in reference_nll(folder, PAIRS)]
        long = " hen" * 2000
        one, other = scorer.nll([("goat" + long, " hat"), ("frog" + long, " hat")])
        assert one == other
        assert scorer.nll([("hen", "")]) == [(0, 0)]


@settings(max_examples=50, derandomize=True)
@given(st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=5), min_size=1))
def test_a_tree_holds_each_prefix_once(rows):
    tree = PrefixTree()
    for row in sorted(rows):
        assert [tree.tokens[node] for node in tree.add(row)] == row
    assert len(tree.tokens) == len({tuple(row[:end]) for row in rows for end in range(1, len(row) + 1)})
    assert {node for branch in tree.branches for node in branch} == set(range(len(tree.tokens)))


def test_a_server_is_refused_as_a_scorer():
    with dead_url() as url, pytest.raises(StoryError, match="server cannot be asked"):
        open_scorer(url)


def test_embeddings_on_llama_cpp_are_those_of_the_model_on_torch():
    texts = ["The hen sat on her eggs.", "Zoë’s unbelievable café, at 7 o'clock!"]
    folder = checkpoint_folder(MODEL)
    tokenizer, model = (
        transformers.AutoTokenizer.from_pretrained(folder),
        transformers.AutoModel.from_pretrained(folder),
    )
    with SentenceEmbedder() as embedder, torch.no_grad():
        for text, vector in zip(texts, embedder.embed(texts), strict=True):
            wanted = model(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].mean(0)
            torch.testing.assert_close(torch.tensor(vector), wanted / wanted.norm(), atol=2e-3, rtol=0)
        assert embedder.embed(["hen " * 3000, "[SEP]", "\u200b"]).shape == (3, 384)
