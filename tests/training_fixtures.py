"""Fixtures for the tests that train, imported by their folders' conftest.py."""

import gc

import pytest
import tiny


@pytest.fixture(autouse=True)
def no_garbage_collection(monkeypatch):
    """Accelerate collects garbage after each stage, which takes longer than these stages do."""
    monkeypatch.setattr(gc, "collect", lambda: 0)


@pytest.fixture(scope="session")
def writers(tmp_path_factory):
    """The folder of a tiny model of each architecture."""
    folder = tmp_path_factory.mktemp("writers")
    return {name: tiny.write_writer(name, folder / f"tiny-{name}") for name in tiny.ARCHITECTURES}


@pytest.fixture(scope="session")
def stories(tmp_path_factory):
    return tiny.write_stories(tmp_path_factory.mktemp("data") / "stories")
