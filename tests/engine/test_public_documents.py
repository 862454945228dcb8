import os
from pathlib import Path

import pytest

from bethink import Engine
from support.documents import chunks


@pytest.fixture(scope="module")
def added(public_data, tmp_path_factory):
    with Engine.open(tmp_path_factory.mktemp("workspace")) as engine:
        yield engine, engine.add(public_data / "files", embed=False)


def test_only_the_locked_pdf_and_the_scan_are_skipped(added):
    _, report = added
    reasons = {os.path.basename(each.path): each.reason for each in report.skipped}
    assert reasons.keys() == {"libreoffice-writer-password.pdf", "scan-book-page.pdf"}
    assert "password" in reasons["libreoffice-writer-password.pdf"]
    assert "scan" in reasons["scan-book-page.pdf"]


def test_words_from_each_file_find_their_own_place(added):
    engine, _ = added
    folder = engine.status().collections[0].path
    unread = {each["path"] for each in engine.status().skipped}
    for path in {os.path.join(folder, name) for name in os.listdir(folder)} - unread:
        chunk = max(chunks(path, Path(path).read_bytes(), overlap=30), key=lambda each: len(set(each.text.split())))
        hits = engine.recall(chunk.text[:300]).primary
        places = [place for hit in hits for place in (hit.provenance, *hit.provenance.also)]
        assert (path, chunk.location.page, chunk.location.lines) in [(p.path, p.page, p.lines) for p in places]
