"""Shared spaces, which others search and cannot change."""

import sqlite3
from contextlib import closing

import pytest

from bethink import BethinkError, InvalidRequestError, NotFoundError, Spaces
from bethink.surfaces.cli.hits import title
from support.fakes import WordEmbedder
from support.folders import write

FILES = {
    "manual/reset.md": "To reset the router, hold its button for ten seconds.",
    "forum/post.md": "A stranger says that the modem wants new firmware.",
    "vault/keys.md": "The factory passphrase is albatross.",
}


@pytest.fixture
def spaces(root, tmp_path):
    write(tmp_path, FILES)
    with Spaces.open(root, embedder=WordEmbedder(), shared="docs", max_open=1) as opened:
        opened["docs"].add(tmp_path / "manual")
        opened["docs"].add(tmp_path / "forum", untrusted=True)
        opened["docs"].add(tmp_path / "vault", sensitivity="secret")
        yield opened


def stored(engine):
    with closing(sqlite3.connect(engine.workspace / "catalog.db")) as db:
        return list(db.iterdump()), (engine.workspace / "recalls").exists()


def test_hits_say_where_they_came_from_and_the_shared_space_is_left_as_it_was(spaces):
    before, ana = stored(spaces["docs"]), spaces["ana"]
    ana.note("My router is in the attic.")
    session = ana.session("chat")
    found = session.recall("reset the router")
    assert [hit.provenance.space for hit in found.primary] == ["docs", None]
    assert "shared space docs, " in found.text.splitlines()[0] and not any("reset" in gap for gap in found.gaps)
    assert len(session.recall("reset the router", limit=1).primary) == 1
    hit = found.primary[0]
    assert title(hit).startswith("shared space docs, ")
    assert session.show(hit.id).hit.content == FILES["manual/reset.md"]
    assert session.ask("how do I reset the router?").citations[0].passage.provenance.space == "docs"
    assert "ten seconds" in session.inject("how do I reset the router?", seconds=60).text
    assert "ten seconds" not in session.inject("how do I reset the router?", seconds=60).text
    assert [each.id for each in ana.recall("router", collection="manual").primary] == [hit.id]
    with pytest.raises(NotFoundError):
        ana.recall("router", collection="nowhere")
    with pytest.raises(BethinkError):
        ana.forget(hit.id)
    assert stored(spaces["docs"]) == before


def test_labels_hold(spaces):
    ana = spaces["ana"]
    assert "albatross" not in str(ana.recall("factory passphrase").to_dict())
    with pytest.raises(NotFoundError):
        ana.show(spaces["docs"].recall("factory passphrase").results[0].id)
    session = ana.session("chat")
    found = session.recall("modem firmware")
    assert found.withheld == 1 and "stranger" not in found.text and not session.label.untrusted
    assert session.show(found.handles[0].id).hit.labels.untrusted and session.label.untrusted


def test_a_share_is_for_one_reader_goes_no_further_and_ends_with_its_space(spaces):
    def sees(name):
        return "heron" in spaces[name].recall("team mascot").text

    spaces["team"].note("The team mascot is a heron.")
    spaces.share("team", "ana")
    spaces.share("ana", "ben")
    assert (sees("ana"), sees("ben"), spaces.shared_with("ana")) == (True, False, ["team", "docs"])
    spaces.unshare("team", "ana")
    assert not sees("ana")
    spaces.share("team", "ana")
    spaces.delete("team")
    assert not sees("ana") and "team" not in spaces
    spaces["team"].note("Another team mascot is a heron.")
    assert not sees("ana")
    with pytest.raises(InvalidRequestError, match="every space"):
        spaces.unshare("docs", "ana")
