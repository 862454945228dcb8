"""Documents that have no file."""

import json

import pytest

import bethink
from bethink import Config, Engine, InvalidRequestError, NotFoundError


def found(engine, query="refund", **filters):
    return sorted(hit.provenance.path for hit in engine.recall(query, **filters).primary)


@pytest.fixture
def shop(engine):
    engine.add_text("# Refunds\n\nA refund takes a week.", "faq/refunds", metadata={"team": "billing", "year": 2026})
    engine.add_text("No refund on sale items.", "sale", metadata={"team": "Billing", "public": True})
    engine.note("A refund was paid.")
    return engine


def test_a_text_is_cited_and_filtered_by_exact_metadata(shop):
    (hit,) = shop.recall("refund", metadata={"team": "billing"}).primary
    assert (hit.kind, hit.stale, hit.source, hit.provenance.lines) == ("document", False, "hybrid", (1, 3))
    assert hit.to_dict()["metadata"] == {"team": "billing", "year": 2026}
    assert found(shop, metadata={"team": ["billing", "Billing"]}) == ["text://faq/refunds", "text://sale"]
    for wanted in ({"metadata": {"year": 2026.0}}, {"path": "text://faq"}, {"path": "refunds"}):
        assert found(shop, **wanted) == ["text://faq/refunds"]
    for wanted in ({"year": "2026"}, {"public": 1}, {"team": "billing", "public": True}, {"team": []}):
        assert found(shop, metadata=wanted) == []


def test_a_name_replaces_and_what_is_left_unsaid_stays(shop):
    assert found(shop, metadata={"team": "ops"}) == []
    shop.add_text("No refund on sale items.", "sale", metadata={"team": "ops"}, untrusted=True)
    assert found(shop, metadata={"team": "ops"}) == ["text://sale"]
    shop.add_text("Vouchers only.", "sale")
    assert "text://sale" not in found(shop, "items", min_score=0.5)
    (text,) = shop.texts("sale")
    assert (text.content, text.metadata, text.labels.untrusted) == ("Vouchers only.", {"team": "ops"}, True)
    reader = shop.session("reader")
    assert "Vouchers" not in reader.recall("vouchers").text
    assert "Vouchers" in reader.recall("vouchers", include_untrusted=True).text and reader.label.untrusted


def test_a_text_without_a_name_is_stored_once_and_can_be_removed_by_its_path(engine):
    (path,) = {engine.add_text("A refund takes a week.").path for _ in range(2)}
    assert engine.remove_text(path).passages == 1
    assert found(engine) == [] and engine.texts() == []
    with pytest.raises(NotFoundError, match="no text is named"):
        engine.remove_text(path)


def test_texts_outlast_upkeep_and_are_in_both_kinds_of_backup(shop, embedder, folder, tmp_path):
    before = found(shop, metadata={"year": 2026})
    shop.add(folder, project="elsewhere")
    assert "takes a week" in shop.session("s", project=tmp_path / "here").context("refund").text
    for step in (shop.sync, shop.clear, shop.reindex):
        step()
    assert found(shop, metadata={"year": 2026}) == before
    shop.backup(tmp_path / "plain", plain=True)
    lines = (tmp_path / "plain" / "texts.jsonl").read_text().splitlines()
    assert list(map(json.loads, lines)) == [each.to_dict() for each in shop.texts()]
    shop.backup(tmp_path / "backup.zip")
    bethink.restore(tmp_path / "backup.zip", tmp_path / "restored")
    with Engine.open(tmp_path / "restored", embedder=embedder) as restored:
        assert found(restored, metadata={"year": 2026}) == before and restored.texts() == shop.texts()


def test_the_doctor_finds_nothing_wrong_and_a_sync_cuts_with_new_settings(tmp_path):
    def config(tokens):
        return Config.from_dict({"embedder": {"model": "none"}, "index": {"chunk_tokens": tokens}})

    with Engine.open(tmp_path, config=config(256)) as engine:
        engine.add_text(" ".join(f"Refund {number} was paid." for number in range(30)))
        engine.session("chat").add_messages([{"role": "user", "content": "Hello."}])
        assert engine.status().passages == 2
    assert bethink.doctor(tmp_path, config=config(256), repair=True).ok
    with Engine.open(tmp_path, config=config(64)) as engine:
        engine.sync()
        assert engine.status().passages > 2 and engine.recall("refund").gaps == ()


@pytest.mark.parametrize(
    "wrong",
    [{"text": " "}, {"text": b"x"}, {"name": "a\nb"}, {"metadata": "a"}, {"metadata": {"a": {}}}, {"untrusted": "no"}],
)
def test_a_bad_argument_is_named(engine, wrong):
    with pytest.raises(InvalidRequestError, match=next(iter(wrong))):
        engine.add_text(**{"text": "Fine."} | wrong)
    assert engine.texts() == []
