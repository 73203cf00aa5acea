"""What the server refuses, and what it never loses."""

import http.client
import json
import signal
import time

import psutil
import pytest
from commands import refusal, run
from editing.kite import PAGES, kite_book
from publishing.pdf_pages import page_texts
from saving import save_book
from studio.running import studio_on

import talewright

NEW_WORDS = {"do": "words", "page": "p1", "text": "Mia had a hat."}
# The process dies when the new text has been written, and before it takes the old one's place.
DIE_IN_MID_SAVE = """
import os
def die(event, given):
    if event == "os.rename" and "story.json" in str(given[1]):
        os.kill(os.getpid(), 9)
sys.addaudithook(die)
"""


def test_it_listens_on_loopback_only_and_says_when_its_port_is_taken(studio, tmp_path):
    sockets = psutil.Process(studio.process.pid).net_connections()
    ((host, port),) = [each.laddr for each in sockets if each.status == psutil.CONN_LISTEN]
    assert host == "127.0.0.1"
    message = refusal(run("studio", tmp_path, "--port", port, "--no-browser"))
    assert f"port {port}" in message
    assert "--port" in message


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "books.example"},
        {"Host": "127.0.0.1:1"},
        {"Origin": "http://books.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_origin_or_host_is_refused(studio, headers):
    key = studio.add()
    assert studio.edit(key, NEW_WORDS, **headers).status_code == 403
    assert {studio.http.get(path, headers=headers).status_code for path in ("/", "/api/shelf")} == {403}
    assert studio.story(key) == kite_book().story
    assert studio.edit(key, NEW_WORDS, Origin=studio.url).status_code == 200


def test_nothing_outside_the_shelf_is_read_or_written(studio):
    outside = studio.shelf.parent / "outside"
    save_book(kite_book(PAGES, "Private"), outside)
    (studio.shelf / "linked").symlink_to(outside)
    (studio.shelf / "half-linked").mkdir()
    (studio.shelf / "half-linked/story.json").symlink_to(outside / "story.json")
    for key in ("../outside", str(outside), "linked", "half-linked", "linked/..", "", ".", "\0", "x" * 999):
        for route in ("book", "stage", "picture", "edition", "findings"):
            answer = studio.http.get(f"/api/{route}", params={"book": key, "stamp": "", "kind": "pdf"})
            assert answer.status_code == 400, (key, route)
    for key in ("../outside", "linked"):
        assert studio.http.delete("/api/book", params={"book": key}).status_code == 400
    assert "Private" not in studio.http.get("/api/shelf").text
    assert studio.http.get("/%2e%2e/app.py").status_code == 404
    named = studio.http.post("/api/tell", json={"premise": "A crab", "cast": [f"Rex={outside}/rex.png"]})
    assert named.status_code == 400
    studio.http.post("/api/uploads/class-list", params={"name": "../../outside/story.json"}, content=b"x")
    assert [each.name for each in outside.iterdir()] == ["story.json"]
    assert talewright.load(outside).title == "Private"


def test_an_upload_past_the_limit_is_refused_before_it_is_sent(studio):
    connection = http.client.HTTPConnection(studio.url.removeprefix("http://"), timeout=20)
    connection.request("POST", "/api/uploads/drawing?name=a.png", headers={"Content-Length": "200000001"})
    answer = connection.getresponse()
    assert (answer.status, "200 MB" in json.load(answer)["message"]) == (413, True)


@pytest.mark.parametrize(
    ("kind", "name", "content", "message"),
    [
        ("draft", "Long One.txt", b"Mia ran. " * 600_000, "5 MB"),
        ("draft", "pages.md", b"Mia ran.\n\n---\n\n" * 201, "200"),
        ("drawing", "Rex.png", b"\x89PNG", "Rex.png"),
        ("class-list", "Class 2.csv", b"who\nAda", "Class 2.csv has no column"),
    ],
    ids=["bytes", "pages", "photo", "table"],
)
def test_a_faulty_upload_is_named_and_leaves_nothing(studio, kind, name, content, message):
    answer = studio.http.post(f"/api/uploads/{kind}", params={"name": name}, content=content)
    assert answer.status_code == 400
    assert message in answer.json()["message"]
    assert not list(studio.shelf.glob(".upload*"))


def test_a_damaged_book_is_named_on_the_shelf_and_left_alone(studio):
    file = studio.shelf / studio.add() / "story.json"
    file.write_bytes(half := file.read_bytes()[:500])
    spines = {each["key"]: each for each in studio.http.get("/api/shelf").json()["books"]}
    assert "story.json" in spines[file.parent.name]["fault"]
    assert file.read_bytes() == half


def test_a_change_by_another_program_is_a_conflict_too(studio):
    key = studio.add()
    form = {
        "version": studio.http.get("/api/book", params={"book": key}).json()["version"],
        "edit": NEW_WORDS,
    }
    save_book(kite_book(PAGES, "Another Title"), studio.shelf / key)
    assert studio.http.post("/api/edit", params={"book": key}, json=form).status_code == 409
    assert studio.edit(key, NEW_WORDS).json()["title"] == "Another Title"


def test_a_kill_in_mid_save_leaves_the_last_version_whole(tmp_path):
    with studio_on(tmp_path, DIE_IN_MID_SAVE) as studio:
        key = studio.add()
        with pytest.raises(Exception, match=r"disconnected|reset"):
            studio.edit(key, NEW_WORDS)
        assert studio.process.wait(20) == -signal.SIGKILL
    assert studio.story(key) == kite_book().story


def test_ctrl_c_ends_every_process_and_leaves_editions_that_match(tmp_path):
    with studio_on(tmp_path) as studio:
        studio.http.get("/api/edition", params={"book": (key := studio.add()), "kind": "epub"})
        helpers = psutil.Process(studio.process.pid).children()
        studio.edit(key, NEW_WORDS)
        studio.process.send_signal(signal.SIGINT)
        assert (studio.process.wait(60), studio.process.stderr.read()) == (0, "")
    assert NEW_WORDS["text"] in "".join(page_texts((tmp_path / key / "book.pdf").read_bytes()))
    assert helpers
    deadline = time.monotonic() + 20
    while alive := [each for each in helpers if each.is_running() and each.status() != psutil.STATUS_ZOMBIE]:
        assert time.monotonic() < deadline, alive
        time.sleep(0.1)
