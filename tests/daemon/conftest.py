import pytest

from bethink import Client
from support.daemon import serving, stop_started
from support.folders import write


@pytest.fixture
def daemon(engine):
    with serving(engine) as served:
        yield served


@pytest.fixture
def client(daemon):
    return Client(daemon.workspace, start=False)


@pytest.fixture
def workspace(tmp_path):
    """For the real program: it needs no model."""
    path = write(tmp_path / "workspace", {"config.toml": '[embedder]\nmodel = "none"\n'})
    yield path
    stop_started(path)
