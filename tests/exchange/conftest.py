import pytest

from support.exchange import opened


@pytest.fixture
def memory(tmp_path):
    """Call it with a name to open another workspace."""
    engines = []

    def open_one(name, **settings):
        engines.append(opened(tmp_path / name, **settings))
        return engines[-1]

    yield open_one
    for engine in engines:
        engine.close()


@pytest.fixture
def a(memory):
    return memory("a")


@pytest.fixture
def b(memory):
    return memory("b")
