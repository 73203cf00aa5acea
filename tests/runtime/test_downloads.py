import hashlib
import random

import pytest
from huggingface_hub import constants
from servers import dead_url, serving

from talewright import StoryError
from talewright.runtime.model_files import fetch_file

CONTENT = random.Random(0).randbytes(300_000)


@pytest.fixture
def use_hub(monkeypatch, tmp_path):
    monkeypatch.setenv("TALEWRIGHT_CACHE", str(tmp_path))

    def use(url):
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}"
        )

    return use


def hub(starts, *, cut_first=False, ranges=True, content=CONTENT):
    def answer(handler):
        if handler.command == "HEAD":
            return handler.reply(CONTENT, ETag=hashlib.sha256(CONTENT).hexdigest(), X_Repo_Commit="0" * 40)
        starts.append(int(handler.headers["Range"].removeprefix("bytes=").rstrip("-")))
        rest = content[starts[-1] :] if ranges else content
        sent = rest[:100_000] if cut_first and len(starts) == 1 else rest
        return handler.reply(sent, 206 if ranges else 200, Content_Length=len(rest))

    return serving(answer)


@pytest.mark.parametrize("ranges", [True, False])
def test_a_cut_off_download_goes_on_and_is_then_never_fetched_again(use_hub, ranges):
    starts = []
    with hub(starts, cut_first=True, ranges=ranges) as url:
        use_hub(url)
        with pytest.raises(StoryError, match="goes on where it stopped"):
            fetch_file("some/model", "model.safetensors")
        assert fetch_file("some/model", "model.safetensors").read_bytes() == CONTENT
    assert starts == [0, 100_000]
    assert fetch_file("some/model", "model.safetensors").read_bytes() == CONTENT


def test_a_damaged_download_is_not_kept(use_hub, tmp_path):
    with hub([], content=CONTENT[::-1]) as url, pytest.raises(StoryError, match="damaged"):
        use_hub(url)
        fetch_file("some/model", "model.safetensors")
    assert not [file for file in tmp_path.rglob("*") if file.is_file() and file.stat().st_size]


def test_an_unknown_model_is_told_from_no_network(use_hub):
    with serving(lambda handler: handler.reply(b"", 404)) as url, pytest.raises(StoryError, match="no model"):
        use_hub(url)
        fetch_file("some/model", "config.json")
    with dead_url() as url, pytest.raises(StoryError, match="cannot be reached"):
        use_hub(url)
        fetch_file("some/model", "config.json")
