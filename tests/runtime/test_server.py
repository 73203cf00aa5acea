import json
from contextlib import closing
from dataclasses import replace
from threading import Event

import pytest
import xllamacpp
from servers import dead_url, serving

import talewright
from talewright import StoryError
from talewright.runtime.engines import Request, open_engine, server
from talewright.runtime.hardware import thread_count


@pytest.fixture(scope="module")
def llama_server(small_gguf):
    settings = xllamacpp.CommonParams()
    settings.model.path = str(small_gguf)
    settings.model_alias = {"small"}
    settings.hostnames = ["127.0.0.1"]
    settings.n_ctx, settings.n_parallel, settings.verbosity = 4096, 4, -1
    settings.cpuparams.n_threads = settings.cpuparams_batch.n_threads = thread_count()
    running = xllamacpp.Server(settings)
    yield running.listening_address


@pytest.mark.parametrize("ending", ["", "/", "/v1", "/v1/chat/completions"])
def test_a_real_server_answers_at_any_usual_form_of_its_url(llama_server, ending):
    with closing(open_engine(llama_server + ending)) as engine:
        [reply] = engine.generate([Request("What is the capital of France?", temperature=0, max_tokens=12)])
    assert "Paris" in reply
    assert engine.name == "small"


def test_a_real_server_writes_a_book(llama_server):
    story = talewright.tell(
        "A hen wants to see the sea", writer=llama_server, pages=2, cast=["Zoë: hen"], seed=1, quick=True
    )
    assert len(story.pages) == 2
    assert "Zoë" in " ".join(page.text for page in story.pages)
    assert "127.0.0.1" not in story.model_dump_json()


def test_each_candidate_is_a_request_with_its_own_seed(monkeypatch):
    seen = []

    def answer(handler):
        seen.append(body := json.loads(handler.rfile.read(int(handler.headers["Content-Length"]))))
        assert handler.headers["Authorization"] == "Bearer sesame"
        reply = f"<think>Hm.</think> Later, seed {body['seed']}.\nMore."
        handler.reply(json.dumps({"choices": [{"message": {"content": reply}}]}).encode())

    monkeypatch.setenv("TALEWRIGHT_API_KEY", "sesame")
    request = Request("Write.", "A cat sat. Later,", stop=("\n",))
    with serving(answer) as url, closing(open_engine(url, "any")) as engine:
        replies = engine.generate([replace(request, seed=seed) for seed in (4, 5)])
    assert replies == ["A cat sat. Later, seed 4.", "A cat sat. Later, seed 5."]
    assert not any("n" in body or "logprobs" in body or "echo" in body for body in seen)


@pytest.mark.parametrize("model", [None, "named"])
def test_a_dead_server_is_named_without_its_password(model):
    with dead_url() as url, pytest.raises(StoryError, match="Cannot talk to the server") as caught:
        open_engine(url.replace("//", "//me:secret@"), model).generate([Request("Hello")])
    assert url in str(caught.value)
    assert "secret" not in str(caught.value)


def test_a_silent_server_is_given_up_on(monkeypatch):
    monkeypatch.setattr(server, "SILENT_SECONDS", 0.2)
    over = Event()
    with serving(lambda handler: over.wait(30)) as url, pytest.raises(StoryError, match="too long"):
        open_engine(url, "any").generate([Request("Hello")])
    over.set()


@pytest.mark.parametrize(
    ("body", "status", "kind", "message"),
    [
        (b'{"error": "model not found"}', 404, "application/json", "404.*model not found"),
        (b"<html>A router's page</html>", 200, "text/html", "does not answer as"),
        (b'{"choices": []}', 200, "application/json", "does not answer as"),
        (b'data: {"error": "out of memory"}\n\n', 200, "text/event-stream", "out of memory"),
    ],
)
def test_a_wrong_answer_gives_its_cause(body, status, kind, message):
    def answer(handler):
        handler.rfile.read(int(handler.headers["Content-Length"]))
        handler.reply(body, status, Content_Type=kind)

    with serving(answer) as url, pytest.raises(StoryError, match=message):
        open_engine(url, "any").generate([Request("Hello")])


def test_the_user_chooses_among_several_models():
    listing = json.dumps({"data": [{"id": "llama"}, {"id": "gemma"}]}).encode()
    with (
        serving(lambda handler: handler.reply(listing)) as url,
        pytest.raises(StoryError, match=r"llama, gemma.*--writer-model"),
    ):
        open_engine(url)


def test_a_server_that_hangs_up_on_an_old_connection_is_asked_on_new_ones():
    def answer(handler):
        handler.rfile.read(int(handler.headers["Content-Length"]))
        handler.protocol_version, handler.close_connection = "HTTP/1.1", hasattr(handler, "has_answered")
        if not handler.close_connection:
            handler.has_answered = True
            handler.reply(json.dumps({"choices": [{"message": {"content": "Yes."}}]}).encode())

    with serving(answer) as url, closing(open_engine(url, "any")) as engine:
        assert [engine.generate([Request("Well?")]) for _ in range(3)] == [["Yes."]] * 3
