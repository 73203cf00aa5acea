import pytest
from commands import SMALL_WRITER

from talewright.runtime.engines import open_engine
from talewright.runtime.engines.choice import converted_path


@pytest.fixture(scope="session")
def small_gguf():
    """The 135M writer, downloaded and converted on first use."""
    open_engine(SMALL_WRITER).close()
    return converted_path(SMALL_WRITER)
