"""Many pieces of writing on one engine, so that their requests fill its batches."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from queue import SimpleQueue
from threading import Thread
from typing import TypeVar

from talewright.runtime.engines.base import Advance, Call, Engine, Request
from talewright.runtime.progress import bars_hidden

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
