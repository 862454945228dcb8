import pytest

from support.repositories import repository


@pytest.fixture
def shop(tmp_path):
    return repository(tmp_path / "code/shop", "git@github.com:Acme/shop.git")


@pytest.fixture
def blog(tmp_path):
    return repository(tmp_path / "code/blog", "https://github.com/acme/blog")
