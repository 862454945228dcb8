import pytest

from bethink import Config, Engine
from support.fakes import WordEmbedder


@pytest.fixture
def open_engine(tmp_path):
    opened = []

    def open_one(embedder=None, **settings):
        opened.append(
            Engine.open(tmp_path / "workspace", config=Config.from_dict(settings), embedder=embedder or WordEmbedder())
        )
        return opened[-1]

    yield open_one
    for engine in opened:
        engine.close()


@pytest.fixture
def engine(open_engine):
    return open_engine()


@pytest.fixture
def tainted(engine):
    session = engine.session("browsing")
    session.taint("read a web page")
    return session
