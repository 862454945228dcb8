import pytest


@pytest.fixture
def home(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    monkeypatch.setenv("BETHINK_WORKSPACE", str(tmp_path / "workspace"))
    (tmp_path / "home").mkdir()
    return tmp_path / "home"
