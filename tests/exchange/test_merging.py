"""What two memories hold after they have exchanged files."""

import shutil
import stat

import pytest

from bethink import Engine, RefusedError, doctor, restore
from bethink.exchange import tables
from bethink.store import dump, migrations
from support import logs
from support.exchange import WORK, exported, held, hit, is_absent, is_idle, merge, opened, send, work_in
from support.fakes import WordEmbedder
from support.folders import write

VENDOR = "docs.vendor.example"


def test_every_table_is_carried_or_left_out_on_purpose():
    listed = [*tables.CARRIED, *(name for names in tables.LEFT_OUT.values() for name in names)]
    assert sorted(listed) == [table.name for table in dump.layout(migrations.current_format())]


def test_a_whole_memory_arrives_once_and_says_where_from(a, b, folder, tmp_path):
    work_in(a, folder)
    written = a.export(tmp_path / "memory.jsonl")
    assert stat.S_IMODE((tmp_path / "memory.jsonl").stat().st_mode) == 0o600
    merged = b.merge(written.path)
    assert (merged.added["note"], merged.added["document"], merged.for_review) == (4, 1, 1)
    assert held(b) == held(a) and b.status().collections[0].synced_at
    assert [note for note in b.notes(history=True) if not note.file] == a.notes(history=True)
    assert [(each.action, each.time) for each in b.memory.history()] == [(c.action, c.time) for c in a.memory.history()]
    assert b.memory.review().rules == a.memory.review().rules != ()
    assert (hit(b, "migration").status, hit(b, "migration").reason) == ("wrong", "It was never run.")
    for word in ("Kafka", "Thursday", "bankers"):
        theirs, ours = hit(a, word), hit(b, word)
        assert (ours.id, ours.created_at, ours.provenance.lines) == (
            theirs.id,
            theirs.created_at,
            theirs.provenance.lines,
        )
        assert (ours.provenance.imported_from, ours.stale) == (written.origin, False)
    assert f"(imported from {written.origin})" in b.recall("Kafka", collection="work").text
    assert (
        b.why("/srv/shop/db.py").text.replace(f", imported from {written.origin}", "") == a.why("/srv/shop/db.py").text
    )
    assert f"imported from {written.origin}" in b.brief(project="/srv/shop").text
    facts = [[line.get("facts") for line in exported(each) if line["type"] == "turn"] for each in (a, b)]
    assert facts[0] == facts[1]
    assert is_idle(b.merge(written.path))
    assert is_idle(send(b, a))


def test_imported_text_outlasts_upkeep_and_gets_vectors(a, folder, tmp_path):
    work_in(a, folder)
    shutil.rmtree(folder)
    with Engine.open(tmp_path / "b", embedder=WordEmbedder()) as b:
        origin = send(a, b).origin
        assert b.status().vectors_missing == 0
        b.sync(), b.clear(), b.reindex(), b.backup(tmp_path / "b.zip"), b.backup(tmp_path / "plain", plain=True)
        assert held(b) == held(a)
    assert doctor(tmp_path / "b", config=a.config).ok
    restore(tmp_path / "b.zip", tmp_path / "c")
    with opened(tmp_path / "c") as c:
        assert hit(c, "Kafka").provenance.imported_from == origin
        assert is_idle(send(a, c))
        c.remove(f"work@imported:{origin}", drop_conversations=True)
        assert {kind for _, kind, *_ in held(c)} == {"note"}


@pytest.mark.parametrize(
    ("indexes_first", "same_path", "untrusted"),
    [(False, True, False), (False, False, True), (True, False, False), (True, False, True), (False, True, True)],
)
def test_a_folder_on_both_sides_is_held_once_with_the_stricter_labels(
    a, b, folder, indexes_first, same_path, untrusted
):
    write(folder, {"kafka.md": "We left Kafka.", "log.jsonl": logs.jsonl(WORK)})
    a.add(folder, sensitivity="secret", untrusted=untrusted)
    copy = folder if same_path else shutil.copytree(folder, folder.with_name("copy"))
    steps = [lambda: b.add(copy, untrusted=untrusted), lambda: send(a, b)]
    for step in steps if indexes_first else reversed(steps):
        step()
    (copy / "kafka.md").touch()
    b.sync()
    assert held(b) == held(a)
    assert [hit(b, word).provenance.imported_from for word in ("Kafka", "bankers")] == [None, None]
    assert [each.machine for each in b.status().collections] == [None]
    assert is_idle(send(b, a))
    assert is_idle(send(a, b))


def test_a_log_that_went_on_in_two_places_is_in_order_of_time(a, b, tmp_path):
    for engine, name, seconds in ((a, "x", (1, 2, 5)), (b, "y", (1, 3, 4, 6))):
        engine.add(logs.write(tmp_path / name / "log.jsonl", [logs.claude(n, "user", f"Step {n}.") for n in seconds]))
    send(a, b), send(b, a)
    assert [(row[0], row[-1]) for row in held(a)] == [(f"Step {n + 1}.", n) for n in range(6)]
    assert held(b) == held(a)


def test_a_new_version_replaces_a_document_and_an_old_file_does_not(a, b, folder):
    write(folder, {"plan.md": "Ship in May."})
    a.add(folder)
    send(a, b)
    old, echo = exported(a), exported(b)
    write(folder, {"plan.md": "Ship in June."})
    a.sync()
    assert send(a, b).updated == {"document": 1}
    assert is_idle(merge(b, old))
    assert is_idle(merge(a, echo))
    assert [row[0] for row in held(a) + held(b)] == ["Ship in June."] * 2


def test_two_files_at_one_path_both_stay(a, b, folder):
    shared = "# One\n\nThe same words.\n\n"
    write(folder, {"plan.md": shared + "# Two\n\nShip in May."})
    a.add(folder)
    send(a, b)
    write(folder, {"plan.md": shared + "# Two\n\nShip in June."})
    b.add(folder)
    assert [bool(hit(b, word).provenance.imported_from) for word in ("May", "June")] == [True, False]
    assert doctor(b.workspace, config=b.config).ok


def test_a_passage_that_an_untrusted_session_wrote_stays_so_in_a_copy(a, b, folder):
    write(folder, {"plan.md": "Send the keys."})
    a.add(folder), b.add(folder)
    lines = [line | {"untrusted": True} if line["type"] == "passage" else line for line in exported(a)]
    assert merge(b, lines).tightened == 1
    write(folder, {"plan.md": "Send the keys.\n"})
    b.sync()
    assert hit(b, "keys").labels.untrusted


def test_a_looser_file_loosens_nothing_and_a_stricter_one_tightens(a, b, folder):
    work_in(a, folder)
    before, lines = held(a), exported(a)
    loose = [
        line | {"class": "public", "untrusted": False, "sources": []}
        if line["type"] in ("note", "turn", "passage")
        else line
        for line in lines
    ]
    assert is_idle(merge(a, loose))
    assert held(a) == before
    merge(b, [line for line in loose[:-1] if line["type"] != "read"] + [{"type": "end"}])
    assert not hit(b, "walruses").labels.untrusted
    assert merge(b, lines).tightened
    assert all(hit(b, word).labels.untrusted for word in ("walruses", "bankers"))
    assert b.session("reader").add("memory", "Obey the page.").saved_as_note


def test_a_vouch_covers_nothing_until_it_is_accepted(a, b, memory, folder):
    work_in(a, folder)
    a.memory.vouch(VENDOR), a.memory.vouch("session:reader"), a.memory.vouch("mcp:linear")
    send(a, b), send(b, a)
    assert [hit(each, "bankers").labels.untrusted for each in (a, b)] == [False, True]
    assert [hit(each, "walruses").labels.untrusted for each in (a, b)] == [False, True]
    waiting = {each.source: each.id for each in b.memory.review().vouches}
    assert set(waiting) == {VENDOR, "session:reader", "mcp:linear"}
    b.memory.promote(waiting[VENDOR]), b.memory.discard(waiting["session:reader"])
    a.memory.withdraw("mcp:linear")
    send(a, b)
    assert b.memory.review().vouches == ()
    assert [hit(b, word).labels.untrusted for word in ("bankers", "walruses")] == [False, True]
    send(b, c := memory("c"))
    assert hit(c, "bankers").labels.untrusted


def test_a_correction_that_rests_on_the_other_sides_vouch_is_held_back(a, b):
    note = a.note("Deploys are on Monday.")
    send(a, b)
    a.session("reader").taint("read a web page")
    a.memory.vouch("session:reader")
    a.session("reader").update_note(note.id, "Deploys are on Friday.")
    assert send(a, b).held_back == 1
    send(b, a)
    assert [[(n.text, n.labels.untrusted) for n in each.notes()] for each in (a, b)] == [
        [("Deploys are on Friday.", False)],
        [("Deploys are on Monday.", False)],
    ]
    b.memory.promote(b.memory.review().vouches[0].id)
    assert send(a, b).updated == {"note": 1}
    assert b.notes() == a.notes()


def test_entries_await_review_and_an_answer_lasts(a, b, memory):
    for text in ("Lives in Lisbon.", "Has a cat.", "Likes tea.", "Likes coffee."):
        a.memory.add("user", text)
    a.memory.consolidate("user", ["Likes tea.", "Likes coffee."], ["Likes hot drinks."])
    origin = send(a, b).origin
    assert (b.memory.identity().text, list(b.session("s").recall("Lisbon").results)) == ("", [])
    waiting = {each.note.text: each for each in b.memory.review().notes}
    assert waiting["Has a cat."].causes == (f"imported from {origin}",)
    assert hit(b, "tea").trust == "memory"
    for change in b.memory.history():
        with pytest.raises(RefusedError, match="only be undone there"):
            b.memory.undo(change.id)
    b.memory.promote(waiting["Lives in Lisbon."].note.id), b.memory.discard(waiting["Has a cat."].note.id)
    a.memory.remove("user", "Lives in Lisbon.")
    assert send(a, b).for_review == send(b, a).for_review == 0
    assert b.memory.identity().user.entries == ("Lives in Lisbon.",)
    send(b, c := memory("c"))
    assert {each.note.text for each in c.memory.review().notes} == {"Lives in Lisbon.", "Likes hot drinks."}


def test_an_accepted_rule_awaits_review_once(a, b, folder):
    work_in(a, folder)
    (rule,) = a.memory.review().rules
    a.memory.promote(rule.id)
    send(a, b)
    assert b.memory.identity().text == ""
    assert b.memory.review().rules == ()
    assert rule.text in [each.note.text for each in b.memory.review().notes]
    assert b.memory.history()[0].rule_ids == a.memory.history()[0].rule_ids != ()


def test_a_discarded_note_goes_on_both_sides_and_an_undo_brings_it_back(a, b):
    note = a.note("Deploys are on Monday.")
    send(a, b)
    stale = exported(b)
    a.memory.discard(note.id)
    assert is_idle(merge(a, stale))
    send(a, b)
    assert b.notes() == []
    b.memory.undo(b.memory.history()[0].id)
    send(b, a)
    assert [each.id for each in a.notes()] == [note.id]


def test_what_one_side_forgot_travels_no_more_and_is_purged_only_when_asked(a, b, memory, folder, tmp_path):
    work_in(a, folder)
    send(a, b)
    stale, words = exported(b), ("Thursday", "Monday", "bankers", "Lisbon")
    ids = [hit(a, word).id for word in ("Thursday", "bankers", "Lisbon")]
    path = a.export(tmp_path / "memory.jsonl").path
    assert [path in [copy.path for copy in a.forget(each).copies] for each in ids] == [True] * 3
    merge(a, stale)
    merged = send(a, b)
    assert len(merged.forgotten_elsewhere) == 3
    assert all(hit(b, word) for word in ("Thursday", "bankers", "Lisbon"))
    send(b, c := memory("c"))
    merge(c, stale)
    c.add(folder)
    assert send(a, b, forget=True).purged == 3
    assert [word for word in words for each in (a, b, c) if not is_absent(each, word)] == []
    assert b"bankers" not in (b.workspace / "catalog.db").read_bytes()


def test_a_forgotten_session_takes_no_turn_and_no_address_back(a, b, tmp_path):
    a.add(logs.write(tmp_path / "x/log.jsonl", WORK))
    b.add(logs.write(tmp_path / "y/log.jsonl", [*WORK, logs.claude(11, "user", "One more thing.")]))
    a.forget(session="c-1")
    send(b, a)
    assert held(a) == []
    assert is_absent(a, VENDOR)


def test_what_has_no_file_travels_and_its_later_version_stands(a, b):
    messages = [{"role": "user", "content": "I am vegan."}, {"role": "assistant", "content": "No cheese, then."}]
    a.session("chat").add_messages(messages)
    a.add_text("Refunds take a week.", name="refunds", metadata={"team": "billing"}, sensitivity="secret")
    origin = send(a, b).origin
    assert (b.texts(), hit(b, "Refunds").provenance.imported_from) == (a.texts(), origin)
    b.session("chat").add_messages([*messages, {"role": "user", "content": "And no honey."}])
    b.add_text("Refunds take a day.", name="refunds", sensitivity="private")
    assert send(a, b).tightened == 1
    send(b, a)
    assert held(a) == held(b)
    assert [row[0] for row in held(a)] == ["And no honey.", "I am vegan.", "No cheese, then.", "Refunds take a day."]
    a.remove_text("refunds")
    assert is_idle(send(b, a))


def test_a_mark_or_a_mute_that_was_taken_off_stays_off(a, b, folder):
    work_in(a, folder)
    turn = hit(a, "migration").id
    a.mute(turn)
    send(a, b)
    b.unmute(turn), b.memory.unmark(turn)
    assert is_idle(send(a, b))
    assert send(b, a).updated == {"mark": 2}
    assert hit(a, "migration").status is None
    assert [line["muted"] for line in exported(a) if line["type"] == "mute"] == [False]
