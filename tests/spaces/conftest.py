import pytest

from bethink import Spaces
from support.fakes import WordEmbedder


@pytest.fixture
def root(tmp_path):
    return tmp_path / "root"


@pytest.fixture
def spaces(root):
    with Spaces.open(root, embedder=WordEmbedder(), max_open=2) as opened:
        yield opened
