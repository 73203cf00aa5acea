"""Many tasks on one engine."""

import threading
import time
from contextlib import closing
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from talewright import StoryError
from talewright.runtime.engines import Engine, Question, Request
from talewright.runtime.engines.base import run_batched, serve_in_threads


class UppercaseEngine(Engine):
    name = "shouting"

    def __init__(self):
        self.batches = []

    def generate(self, requests, advance=None):
        if any(request.prompt == "bad" for request in requests):
            raise StoryError("That is bad.")
        self.batches.append(len(requests))
        return [request.prompt.upper() for request in requests]

    def close(self):
        pass


class ThreadedUppercaseEngine(UppercaseEngine):
    def serve(self, calls):
        return serve_in_threads(self, calls, lambda held: len(held) <= 3)


def make_calls(calls, engine):
    return [engine.generate([Request(prompt) for prompt in prompts]) for prompts in calls]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(
        st.lists(st.lists(st.sampled_from(["a", "b", "c", "d", "bad"]), max_size=3), max_size=3), max_size=7
    ),
    st.integers(1, 5),
    st.sampled_from([UppercaseEngine, ThreadedUppercaseEngine]),
)
def test_each_task_gets_what_it_would_alone(tasks, at_once, kind):
    ended = list(run_batched(kind(), [partial(make_calls, calls) for calls in tasks], at_once))
    assert sorted(place for place, _ in ended) == list(range(len(tasks)))
    for place, outcome in ended:
        if any("bad" in prompts for prompts in tasks[place]):
            assert str(outcome.exception()) == "That is bad."
        else:
            assert outcome.result() == [[word.upper() for word in words] for words in tasks[place]]


def test_the_requests_of_several_tasks_make_one_batch():
    engine = UppercaseEngine()
    list(run_batched(engine, [partial(make_calls, [["a", "b"], ["c"]])] * 3, 3))
    assert engine.batches == [6, 3]


@pytest.mark.parametrize("kind", [UppercaseEngine, ThreadedUppercaseEngine])
def test_an_engine_with_no_logits_answers_in_words_among_other_calls(kind):
    tasks = [
        lambda engine: engine.ask(list(map(Question, ["yes!", "no", "note"]))),
        partial(make_calls, [["a"]]),
    ]
    outcomes = dict(run_batched(kind(), tasks, 2))
    assert [outcomes[place].result() for place in range(2)] == [[3, -3, 0], [["A"]]]


def test_tasks_take_turns():
    inside, most = [], []

    def task(engine):
        for _ in range(3):
            inside.append(1)
            time.sleep(0.002)
            most.append(len(inside))
            inside.pop()
            engine.generate([Request("a")])

    list(run_batched(ThreadedUppercaseEngine(), [task] * 4, 4))
    assert most == [1] * 12


@pytest.mark.parametrize("kind", [UppercaseEngine, ThreadedUppercaseEngine])
def test_stopping_early_leaves_no_thread_behind(kind):
    before = set(threading.enumerate())
    tasks = [partial(make_calls, [["a"]] * count) for count in (1, 50, 50)]
    with closing(run_batched(kind(), tasks, 3)) as outcomes:
        assert next(outcomes)[0] == 0
    for thread in set(threading.enumerate()) - before:
        thread.join(10)
        assert not thread.is_alive()
