"""Any server that speaks OpenAI's chat API, such as Ollama, vLLM or llama-server."""

import json
import os
import re
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from http import HTTPStatus
from multiprocessing.pool import ThreadPool

import httpx2

from talewright.errors import StoryError
from talewright.runtime.engines.base import BATCH_SIZE, Advance, Call, Engine, Request, serve_in_threads

CONNECT_SECONDS = 5
SILENT_SECONDS = 90
"""How long a server may send nothing at all: enough for it to load a model."""
BATCH_SECONDS = 900
"""How long it may take over BATCH requests."""
RETRY_SECONDS = (1.0, 3.0, 9.0, 27.0)
"""The pauses before a busy or restarting server is asked again."""
WIDE_BATCH_SIZE = 64
"""Requests at once for many books: enough to keep a GPU busy."""

_THINKING = re.compile(r"\A\s*<think>.*?(</think>|\Z)", re.DOTALL)
_WHOLE_SENTENCES = re.compile(r""".*[.!?:]["”']?(?=\s|\Z)""", re.DOTALL)
_BUSY = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.BAD_GATEWAY, HTTPStatus.SERVICE_UNAVAILABLE)


class _OutageError(StoryError):
    """A failure that is the server's and may pass, unlike one that a request has caused."""


class ServerEngine(Engine):
    def __init__(self, url: str, model: str | None = None, batch_size: int = BATCH_SIZE) -> None:
        self.batch_size, self._patience = batch_size, BATCH_SECONDS * batch_size / BATCH_SIZE
        try:
            address = httpx2.URL(url.rstrip("/").removesuffix("/chat/completions"))
        except httpx2.InvalidURL as error:
            raise StoryError(
                f"--writer is not a valid URL: {error}. Try http://localhost:11434/v1."
            ) from error
        self._where = f"{address.scheme}://{address.netloc.decode()}"  # Without any password.
        key = os.environ.get("TALEWRIGHT_API_KEY")
        self._client = httpx2.Client(
            base_url=address.copy_with(path="/v1") if address.path == "/" else address,
            # A server may drop a kept connection just as the next request sets out on it.
            headers={"Connection": "close"} | ({"Authorization": f"Bearer {key}"} if key else {}),
            # A request may wait its turn for long, so `write` watches them all together.
            timeout=httpx2.Timeout(self._patience, connect=CONNECT_SECONDS),
            # A story for a server on this machine must not go out by way of a proxy.
            trust_env=address.host not in ("localhost", "127.0.0.1", "::1"),
        )
        self._last_heard = 0.0
        self._given_up: StoryError | None = None
        """Kept so that each of many books does not wait for a lost server in turn."""
        self.name = model or self._only_model()

    def close(self) -> None:
        self._client.close()

    def generate(self, requests: Sequence[Request], advance: Advance = lambda share: None) -> list[str]:
        if self._given_up:
            raise self._given_up
        try:
            return self._replies(requests, advance)
        except _OutageError as error:
            self._given_up = error
            raise

    def _replies(self, requests: Sequence[Request], advance: Advance) -> list[str]:
        total, started = sum(request.max_tokens for request in requests), time.monotonic()
        # One request each, since Ollama ignores `n`. This pool's threads do not hold up Ctrl-C.
        with ThreadPool(BATCH_SIZE) as pool:
            replies = pool.map_async(
                lambda request: self._patient_reply(request, lambda: advance(1 / total)), requests, 1
            )
            while not replies.ready():
                replies.wait(0.1)
                now = time.monotonic()
                if now - max(started, self._last_heard) > SILENT_SECONDS or now - started > self._patience:
                    raise self._too_slow()
            return replies.get()

    def serve(self, calls: deque[Call]) -> Iterator[Call]:
        return serve_in_threads(
            self, calls, lambda held: sum(len(c.requests) for c in held) <= self.batch_size
        )

    def _patient_reply(self, request: Request, on_token: Callable[[], None]) -> str:
        for pause in RETRY_SECONDS:
            with suppress(_OutageError):
                return self._reply(request, on_token)
            time.sleep(pause)
        return self._reply(request, on_token)

    def _reply(self, request: Request, on_token: Callable[[], None]) -> str:
        # Servers do not agree on how to carry on a reply that has been started, so the prompt asks for it.
        so_far = match[0] if (match := _WHOLE_SENTENCES.match(request.prefill)) else ""
        first_words = request.prefill.removeprefix(so_far).strip()
        prompt = request.prompt
        if so_far:
            prompt += f"\n\nYour answer so far:\n{so_far}\n\nWrite only what comes next."
        if first_words:
            prompt += f"\n\nStart with the words: {first_words}"
        body = {
            "model": self.name,
            "messages": [{"role": "user", "content": prompt}],
            "seed": request.seed,
            "temperature": request.temperature,
            "max_tokens": request.max_tokens + len(first_words),
            "stream": True,
        }
        text = ""
        with self._talking(), self._client.stream("POST", "chat/completions", json=body) as response:
            for piece in self._pieces(response):
                text += piece
                self._last_heard = time.monotonic()
                on_token()
        text = request.truncate_at_stop(_THINKING.sub("", text).strip().removeprefix(so_far).strip())
        return f"{so_far} {text}".strip()

    def _pieces(self, response: httpx2.Response) -> Iterator[str]:
        self._check(response)
        if "text/event-stream" not in response.headers.get("content-type", ""):
            yield json.loads(response.read())["choices"][0]["message"]["content"] or ""
            return
        for line in response.iter_lines():
            if line.startswith("data:") and (data := line.removeprefix("data:").strip()) != "[DONE]":
                event = json.loads(data)
                if "error" in event:
                    raise self._refusal(str(event["error"]))
                yield "".join(choice["delta"].get("content") or "" for choice in event["choices"])

    def _only_model(self) -> str:
        with self._talking():
            response = self._client.get("models", timeout=2 * CONNECT_SECONDS)
            self._check(response)
            names = [str(model["id"]) for model in response.json()["data"] or ()]
        if len(names) != 1:
            offer = ", ".join(names[:20]) or "no models"
            raise StoryError(f"The server at {self._where} offers {offer}. Name one with --writer-model.")
        return names[0]

    def _check(self, response: httpx2.Response) -> None:
        if response.status_code in _BUSY:
            raise _OutageError(
                f"The server at {self._where} is busy ({response.status_code}). Try again in a while."
            )
        if not response.is_success:
            response.read()
            raise self._refusal(f"{response.status_code} {response.text}")

    @contextmanager
    def _talking(self) -> Iterator[None]:
        try:
            yield
        except httpx2.ReadTimeout as error:
            raise self._too_slow() from error
        except httpx2.HTTPError as error:
            # One that has never answered is more likely a wrong URL, which is not worth waiting for.
            raise (_OutageError if self._last_heard else StoryError)(
                f"Cannot talk to the server at {self._where}: {error}. Check that it is running, and its URL."
            ) from error
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise StoryError(
                f"The server at {self._where} does not answer as OpenAI's chat API does. "
                "Check the URL, which usually ends in /v1."
            ) from error

    def _refusal(self, reason: str) -> StoryError:
        return StoryError(
            f"The server at {self._where} refused: {' '.join(reason.split())[:200]}. "
            "Check the URL, --writer-model, and TALEWRIGHT_API_KEY if it wants a key."
        )

    def _too_slow(self) -> StoryError:
        return _OutageError(
            f"The server at {self._where} is taking too long to answer. "
            "Try again when it is less busy, or with a smaller model."
        )
