"""The text engine's interface."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from itertools import islice
from queue import SimpleQueue
from threading import Thread
from typing import TypeVar

from talewright.errors import StoryError
from talewright.runtime.progress import bars_hidden

# Every back end samples alike, so that a story is as good on one as on another.
TOP_K = 40
MIN_P = 0.05
# Small models fall into loops. A token that would repeat a run of more than ECHO_FREE tokens
# loses ECHO_COST, times ECHO_GROWTH for each token more: llama.cpp's "DRY" rule.
DRY_ALLOWED_LENGTH = 3
DRY_MULTIPLIER = 0.8
DRY_BASE = 1.75

CONTEXT_TOKENS = 3072
BATCH_SIZE = 8
"""The most sequences that are written at once for one book."""
WIDE_BATCH_SIZE = 16
"""The same for many books. More are no faster on a CPU, since each looks through the memory of all."""
_TOKENS_PER_STORY = 512

Advance = Callable[[float], None]


@dataclass(frozen=True)
class Request:
    prompt: str
    prefill: str = ""
    """The words that the reply starts with, for the model to carry on from."""
    seed: int = 0
    max_tokens: int = 300
    temperature: float = 0.7
    """0 takes the likeliest token every time."""
    stop: tuple[str, ...] = ()
    logit_bias: Mapping[str, float] = field(default_factory=dict)
    """What to add to the logit of each text that is one token. Servers go without."""

    @property
    def messages(self) -> list[dict[str, str]]:
        return [{"role": "user", "content": self.prompt}]

    def truncate_at_stop(self, text: str) -> str:
        for stop in self.stop:
            text = text.partition(stop)[0]
        return text


@dataclass(frozen=True, eq=False)
class Call:
    """Requests whose replies are wanted together."""

    requests: Sequence[Request]
    advance: Advance = lambda share: None
    replies: Future[list[str]] = field(default_factory=Future)


class Engine(ABC):
    """A chat model that is ready to write. Close it to free its memory."""

    name: str
    """The model, as a book records it: never a whole path or URL, which could be private."""

    batch_size = BATCH_SIZE
    """How many sequences it writes at once."""

    @abstractmethod
    def generate(self, requests: Sequence[Request], advance: Advance = lambda share: None) -> list[str]:
        """Return each request's reply, its opening included, writing them side by side.

        `advance` is called with shares of the work, which add up to at most 1.
        """

    def serve(self, calls: deque[Call]) -> Iterator[Call]:
        """Take calls as there is room, and yield each once it is answered. More may be added meanwhile."""
        while calls:
            together = [calls.popleft() for _ in range(len(calls))]
            try:
                replies = iter(self.generate([request for call in together for request in call.requests]))
            except StoryError:
                for call in together:  # So that only the one at fault fails.
                    self.run_call(call)
            else:
                for call in together:
                    call.replies.set_result(list(islice(replies, len(call.requests))))
            yield from together

    def run_call(self, call: Call) -> None:
        try:
            call.replies.set_result(self.generate(call.requests, call.advance))
        except Exception as error:
            call.replies.set_exception(error)

    @abstractmethod
    def close(self) -> None: ...


def kv_cache_size(batch_size: int) -> int:
    """Return how many tokens a local engine keeps in mind, over all its sequences."""
    # The drafts of one book share their prompt, and many books do not.
    return CONTEXT_TOKENS if batch_size == BATCH_SIZE else batch_size * _TOKENS_PER_STORY


def common_prefix_length(one: Sequence[int], other: Sequence[int]) -> int:
    """Return the length of the prefix that both have."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(one), len(other)))


def context_overflow_error() -> StoryError:
    return StoryError(
        "That is more text than the writer can keep in mind. Shorten the premise, cast or note."
    )


Result = TypeVar("Result")


def run_batched(
    engine: Engine, tasks: Iterable[Callable[[Engine], Result]], at_once: int
) -> Iterator[tuple[int, Future[Result]]]:
    """Run the tasks, and yield each one's place and outcome as it ends.

    Each is written as if it had the engine to itself. It has a thread, but they take turns with each other
    and with the caller, so nothing that they use need be safe for threads.
    """
    unstarted = enumerate(tasks)
    calls: deque[Call] = deque()
    seats: dict[Call, tuple[int, _EngineProxy, Future[Result]]] = {}

    def take_turn(
        place: int, seat: _EngineProxy, outcome: Future[Result]
    ) -> Iterator[tuple[int, Future[Result]]]:
        if call := seat.next_call():
            calls.append(call)
            seats[call] = place, seat, outcome
        else:
            yield place, outcome

    def fill_seats() -> Iterator[tuple[int, Future[Result]]]:
        while len(seats) < at_once and (numbered := next(unstarted, None)):
            seat, outcome = _EngineProxy(engine.name), Future[Result]()
            Thread(target=seat.run, args=(numbered[1], outcome), daemon=True).start()
            yield from take_turn(numbered[0], seat, outcome)

    try:
        yield from fill_seats()
        for answered in engine.serve(calls):
            yield from take_turn(*seats.pop(answered))
            yield from fill_seats()
    finally:
        for _, seat, _ in seats.values():
            seat.dismiss()


class _EngineProxy(Engine):
    """What a task has in place of the engine."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._may_go_on: SimpleQueue[bool] = SimpleQueue()
        self._calls: SimpleQueue[Call | None] = SimpleQueue()

    def run(self, task: Callable[[Engine], Result], outcome: Future[Result]) -> None:
        bars_hidden.set(True)
        try:
            self._await_turn()
            outcome.set_result(task(self))
        except BaseException as error:
            outcome.set_exception(error)
        self._calls.put(None)

    def next_call(self) -> Call | None:
        """Let the task run until it needs the engine, or ends."""
        self._may_go_on.put(True)
        return self._calls.get()

    def dismiss(self) -> None:
        self._may_go_on.put(False)

    def generate(self, requests: Sequence[Request], advance: Advance = lambda share: None) -> list[str]:
        self._calls.put(call := Call(requests, advance))
        self._await_turn()
        return call.replies.result()

    def close(self) -> None:
        """The engine is its owner's to close."""

    def _await_turn(self) -> None:
        if not self._may_go_on.get():
            raise SystemExit


def serve_in_threads(
    engine: Engine, calls: deque[Call], can_hold: Callable[[Sequence[Call]], bool]
) -> Iterator[Call]:
    """`Engine.serve` for an engine that makes batches of whatever it is asked at the same time."""
    held: list[Call] = []
    answered: SimpleQueue[Call] = SimpleQueue()
    while calls or held:
        while calls and (not held or can_hold([*held, calls[0]])):
            held.append(call := calls.popleft())
            call.replies.add_done_callback(lambda _, call=call: answered.put(call))  # type: ignore[misc]
            Thread(target=engine.run_call, args=(call,), daemon=True).start()
        held.remove(call := answered.get())
        yield call
