import os
from pathlib import Path

import pytest

from bethink import Engine
from support.fakes import WordEmbedder

REPOSITORY = Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def model_cache():
    """Real models are fetched once, into the checkout."""
    return Path(os.environ.get("BETHINK_MODEL_CACHE") or REPOSITORY / ".cache" / "models")


@pytest.fixture(scope="session", autouse=True)
def scratch_home(tmp_path_factory, model_cache):
    """No test, nor a process that it starts, sees the real home folder or a surrounding harness."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("XDG_", "BETHINK_", "CLAUDE", "CODEX_", "OPENCLAW_")) or name == "HF_HOME":
                patch.delenv(name)
        for name in ("HOME", "USERPROFILE"):
            patch.setenv(name, str(home))
        patch.setenv("BETHINK_MODEL_CACHE", str(model_cache))
        yield home


@pytest.fixture(scope="session")
def public_data():
    """Public data sets, which are not part of the repository."""
    folder = Path(os.environ.get("PUBLIC_DATA") or REPOSITORY.parent / "shared" / "data")
    if not folder.is_dir():
        pytest.skip("set PUBLIC_DATA to the folder of public data sets")
    return folder


@pytest.fixture
def embedder():
    return WordEmbedder()


@pytest.fixture
def engine(tmp_path, embedder):
    with Engine.open(tmp_path / "workspace", embedder=embedder) as opened:
        yield opened


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "notes").mkdir()
    return tmp_path / "notes"
