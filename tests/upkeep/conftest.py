import pytest

from support.lived_in import live_in


@pytest.fixture
def lived_in(engine, tmp_path):
    live_in(engine, tmp_path / "files")
    return engine


@pytest.fixture
def archive(lived_in, tmp_path):
    lived_in.backup(tmp_path / "backup.zip")
    return tmp_path / "backup.zip"
