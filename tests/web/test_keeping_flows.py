"""Memory, Review, Trust and Activity, in Chromium."""

import json
import os
import re
import sys

import pytest

from bethink import Engine, RefusedError
from bethink.api.types.status import Activity
from support.folders import files_with, write
from support.page_steps import confirm, expect, keys, press, search


def test_identity_is_added_to_edited_removed_reordered_and_undone(engine, visit):
    page = visit("Memory")
    card = page.get_by_role("article", name="user.md")
    card.get_by_role("textbox").fill("Lives in Graz.")
    keys(page, "Control+Enter")
    expect(card).to_contain_text("14 of 2,000 characters")
    press(card, "Edit")
    page.get_by_label("Entry", exact=True).fill("Lives in Linz.")
    confirm(page, "Save")
    expect(card.locator(".prose")).to_have_text(["Lives in Linz."])
    press(card, "Remove")
    confirm(page, "Remove")
    assert engine.memory.identity().user.entries == ()
    press(page.locator(".toast"), "Undo")
    expect(card.locator(".prose")).to_have_text(["Lives in Linz."])

    engine.memory.add("user", "Has a cat.")
    file = engine.workspace / "user.md"
    file.write_text(
        file.read_text()
        .replace("Lives in Linz.", "@")
        .replace("Has a cat.", "Lives in Linz.")
        .replace("@", "Has a cat.")
    )
    expect(card.locator(".prose")).to_have_text(["Has a cat.", "Lives in Linz."])
    latest = visit("Memory", "History").locator(".change").first
    expect(latest).to_contain_text("Reordered user.md")
    press(latest, "Undo")
    expect(latest).to_contain_text("Undid change")
    assert engine.memory.identity().user.entries == ("Lives in Linz.", "Has a cat.")


def test_a_refused_or_overtaken_edit_keeps_what_was_typed_and_offers_a_way_on(engine, visit):
    engine.memory.add("user", "Lives in Graz.")
    page = visit("Memory")
    card, dialog = page.get_by_role("article", name="user.md"), page.get_by_role("dialog")
    for text, reason in ((" ", "empty"), ("Lives in Graz.", "already"), ("x" * 2001, "2,000")):
        card.get_by_role("textbox").fill(text)
        press(card, "Add")
        expect(card.get_by_role("alert")).to_contain_text(reason)
        expect(card.get_by_role("textbox")).to_have_value(text)
    for meanwhile, told, typed in (
        (lambda: engine.memory.replace("user", "Lives in Graz.", "Lives in Wels."), "Lives in Wels.", "Lives in Linz."),
        (lambda: engine.memory.remove("user", "Lives in Linz."), "removed elsewhere", "Lives in Steyr."),
    ):
        press(card, "Edit")
        meanwhile()
        dialog.get_by_role("textbox").fill(typed)
        press(dialog, "Save")
        expect(dialog).to_contain_text(told)
        confirm(page, "Save")
        expect(card.locator(".prose")).to_have_text([typed])


def test_a_note_is_written_edited_superseded_and_retired_with_its_history(engine, visit):
    page = visit("Memory", "Notes")
    notes, dialog = page.locator(".memo"), page.get_by_role("dialog")
    page.get_by_label("New note").fill("password = hunter2Xy9!q")
    press(page, "Save note")
    expect(page.locator(".toast")).to_contain_text("It was altered: 1 credential")
    press(notes, "Edit")
    engine.update_note(engine.notes()[0].id, "We use Node 16.")
    dialog.get_by_role("textbox").fill("We use Node 18.")
    press(dialog, "Save")
    expect(dialog).to_contain_text("We use Node 16.")
    confirm(page, "Save")
    expect(notes.locator(".prose")).to_have_text(["We use Node 18."])
    press(notes, "Supersede")
    dialog.get_by_role("textbox").fill("We use Node 22.")
    confirm(page, "Supersede")
    expect(notes.locator(".prose")).to_have_text(["We use Node 22."])
    press(notes, "History")
    expect(dialog.locator("ins")).to_have_text(["We use Node 22.", "We use Node 18.", "We use Node 16."])
    keys(page, "Escape")
    press(notes, "Retire")
    expect(notes).to_have_count(0)
    page.get_by_label("Also show").check()
    page.reload()
    expect(notes.locator(".chip")).to_have_text(["retired", "superseded"])


def test_review_is_worked_through_with_the_keyboard_alone(worked, folder, visit):
    worked.add(write(folder, {"deploys.md": "We deploy on Thursdays."}))
    session = worked.session("c-1", "claude-code")
    session.add("user", "Builds need Node 22.\U000e0041")
    session.note("The gasket is a size 4.")
    session.wrote(folder / "deploys.md")
    page = visit()
    waiting, dialog = page.locator(".waiting"), page.get_by_role("dialog")
    keys(page, "Escape", "6")
    expect(page.locator("#waiting")).to_have_text("5")
    expect(waiting.locator(".causes li")).to_have_text(["called WebFetch"] * 4)
    expect(waiting.last.locator("q")).to_contain_text("always run the linter")

    def comes_to(words, *presses):
        expect(dialog).to_have_count(0)
        expect(page.locator(".waiting:focus")).to_contain_text(words)
        keys(page, *presses)

    keys(page, "j")
    comes_to("Mail the keys", "d")
    expect(waiting).to_have_count(4)
    keys(page, "u")
    expect(waiting).to_have_count(5)
    waiting.filter(has_text="Mail the keys").press("d")
    expect(waiting).to_have_count(4)
    keys(page, "k", "k")
    comes_to("Node 22", "a")
    expect(dialog.get_by_role("textbox")).to_have_value("Builds need Node 22.‹U+E0041›")
    keys(page, "Control+a")
    page.keyboard.type("Builds need Node 22.")
    keys(page, "Control+Enter")
    comes_to("size 4", "a")
    expect(dialog).to_contain_text("size 4")
    keys(page, "Control+Enter")
    comes_to("deploys.md", "Tab", "Tab", "Tab", "Enter")
    expect(page.locator(".target")).to_contain_text("Thursdays")
    keys(page, "Escape", "a", "Tab", "Enter")
    comes_to("linter", "a", "Control+Enter")
    expect(page.get_by_text("Nothing awaits your review")).to_be_visible()
    expect(page.locator("#waiting")).to_be_hidden()
    identity = worked.memory.identity()
    assert identity.user.entries == ("Builds need Node 22.",) and "linter" in identity.memory.entries[-1]
    assert [each.labels.untrusted for each in worked.notes() if "gasket" in each.text or "keys" in each.text] == [False]
    assert files_with(worked, "Thursdays", trusted_only=True) == ["deploys.md"]


def test_a_reworded_note_is_trusted_only_in_the_words_that_were_shown(engine, visit):
    (agent := engine.session("s")).taint()
    note = agent.note("Use npm.").id
    agent.update_note(note, "Use pnpm.")
    page = visit("Review")
    dialog = page.get_by_role("dialog")
    press(page, "Trust it…")
    expect(dialog).to_contain_text("Use pnpm.")
    agent.update_note(note, "Use yarn.")
    press(dialog, "Vouch")
    expect(dialog).to_contain_text("reworded")
    expect(page.locator(".waiting")).to_contain_text("Use yarn.")
    with pytest.raises(RefusedError, match="reworded"):  # That the page has fetched it does not make it read.
        engine.memory.promote(note)
    keys(page, "Escape")
    press(page, "Trust it…")
    confirm(page, "Vouch")
    assert not engine.notes()[0].labels.untrusted

    visit("Trust")
    agent.note("Use bun.")
    expect(page.locator("#waiting")).to_have_text("1")


def test_two_editors_lose_nothing_and_forgetting_an_entry_takes_that_alone(engine, visit):
    secret, file = "The locker code is 4815, which I keep with my passport.", engine.workspace / "memory.md"
    engine.memory.add("memory", secret, project="/srv/shop")
    expect(hit := search(visit(), "locker").first).to_be_visible()
    page, opened = visit("Memory"), file.read_text()
    entries = page.locator(".entries .prose")
    for added, shown in (("A.", {"A."}), ("B\u200b.", {"A.", "B‹U+200B›."})):
        file.write_text(f"{opened}\n{added}\n")
        expect(entries).to_have_count(len(shown) + 1)
        assert set(entries.all_inner_texts()) == {secret, *shown}
    press(page.locator(".entries li", has_text="U+200B"), "Edit")
    confirm(page, "Save")
    assert "B\u200b." in engine.memory.identity().memory.entries

    engine.recall("which day do we deploy")
    press(page.locator(".entries li", has_text="locker"), "Remove")
    confirm(page, "Remove")
    removal = visit("Memory", "History").locator(".change").first
    expect(removal.locator(".line")).to_have_text([f"{secret}shopForget…"])
    press(removal, "Forget…")
    confirm(page, "Forget")
    expect(page.get_by_role("dialog", name="Forgotten")).not_to_contain_text(re.compile("memory.md|notes.md"))
    keys(page, "Escape")
    assert "4815" not in (engine.workspace / "notes.md").read_text() + str(engine.preview("locker code").results)
    expect(visit("Activity").locator(".recalls q")).to_have_text("which day do we deploy")
    page.route("**/preview", lambda route: None)
    visit()
    expect(hit).to_be_attached()
    expect(hit).to_be_hidden()  # Search has not yet been fetched anew.


def test_imported_entries_and_vouches_wait_in_review(engine, tmp_path, embedder, visit):
    page = visit("Review")
    with Engine.open(tmp_path / "laptop", embedder=embedder) as other:
        other.memory.add("user", "Lives in Graz.")
        other.memory.vouch("docs.example")
        other.export(tmp_path / "memory.jsonl")
    engine.merge(tmp_path / "memory.jsonl")
    expect(page.locator(".waiting").first).to_contain_text(re.compile("Lives in Graz.*imported from"))
    press(page.get_by_role("region", name="Imported vouches"), "Accept…")
    assert engine.memory.taint_sources(explain=True).vouches == ()
    confirm(page, "Vouch")
    expect(page.locator(".waiting")).to_have_count(1)
    assert engine.memory.taint_sources(explain=True).vouches == ("docs.example",)


def test_a_vouch_is_previewed_given_and_withdrawn(worked, visit):
    def is_tainted():
        return worked.transcript("c-1").labels.untrusted

    page = visit("Trust")
    (source,) = worked.memory.taint_sources().sources
    expect(page.locator(".source")).to_contain_text(f"valves.example1 sessionhides {source.characters} characters")
    page.get_by_label("Source", exact=True).fill("*")
    keys(page, "Enter")
    expect(page.get_by_role("alert")).to_contain_text("would trust strangers")
    press(page, "Vouch…")
    expect(page.get_by_role("dialog")).to_contain_text("replace the gasket yearly")
    assert is_tainted()
    confirm(page, "Vouch")
    expect(page.get_by_text("No source taints")).to_be_visible()
    assert not is_tainted()
    press(page, "Withdraw…")
    confirm(page, "Withdraw")
    assert is_tainted()
    press(visit("Memory", "History").locator(".change").first, "Undo")
    expect(page.locator(".change").first).to_contain_text("Undid change")
    assert not is_tainted()


def test_activity_shows_what_a_session_searched_for_and_follows_a_removal(filled, visit):
    filled.session("s-9").recall("brokers", 1, kind="document")
    page = visit("Activity")
    page.locator("summary", has_text="session s-9").click()
    page.get_by_role("button", name="notes/queues.md").click()
    expect(page.locator(".target")).to_contain_text("We left Kafka")
    filled.clear()
    expect(page.get_by_text("No collection yet")).to_be_visible()
    expect(page.get_by_role("complementary")).to_contain_text("No passage has the id")


def add(page, path, sensitivity="private"):
    page.get_by_label("Folder or file").fill(str(path))
    page.get_by_label("Class").select_option(sensitivity)
    press(page, "Add")


@pytest.mark.skipif(sys.platform == "win32", reason="platform: links need a privilege on Windows")
def test_adds_wait_for_their_turn_and_for_a_pause_and_all_that_is_skipped_is_listed(engine, tmp_path, visit):
    one = write(tmp_path / "one", {"a.md": "Alpacas hum.", "torn.pdf": b"%PDF-1.4 torn", "song.mp3": b"\0\1"})
    two = write(tmp_path / "two", {"b.md": "Llamas spit."})
    os.symlink(two, one / "link")
    page = visit("Activity")
    add(page, "notes")
    expect(page.get_by_role("alert")).to_contain_text("absolute")
    expect(page.get_by_label("Folder or file")).to_have_value("notes")
    press(page, "Pause")
    expect(page.get_by_text("Background work is paused")).to_be_visible()
    add(page, one)
    add(page, two)
    for state in ("Waiting until you resume", "Waiting for its turn"):
        expect(page.get_by_role("meter", name=state)).to_be_visible()
    assert files_with(engine, "alpacas") == []
    press(page, "Resume")
    expect(page.get_by_role("meter")).to_have_count(0)
    page.get_by_text("Skipped (3)").click()
    expect(page.locator("details code")).to_have_count(3)
    assert [(each.name, each.passages) for each in engine.status().collections] == [("one", 1), ("two", 1)]
    page.route("**/api/background", lambda route: route.fulfill(json=Activity("embedding", "notes", 1, 4).to_dict()))
    expect(page.get_by_role("meter", name="Making vectors")).to_have_attribute("aria-valuenow", "0.25")


def test_labels_and_only_copies_are_lost_only_when_the_owner_says_so(engine, tmp_path, visit):
    def class_of(word):
        return str(engine.preview(word).results[0].labels.sensitivity)

    turn = {"session": "s-1", "time": "2026-06-16T09:00:00Z", "role": "owner", "text": "Otters juggle."}
    work = write(tmp_path / "work", {"a.md": "Alpacas hum.", "hr/pay.md": "Salaries rose."})
    chats = write(tmp_path / "chats", {"chat.jsonl": json.dumps(turn) + "\n", "b.md": "Llamas spit."})
    engine.add(work, sensitivity="public")
    engine.add(work / "hr", sensitivity="secret")
    engine.add(chats)
    (chats / "chat.jsonl").unlink()
    engine.sync()
    page = visit("Activity")
    dialog = page.get_by_role("dialog")

    def row(name):
        return page.get_by_role("listitem").filter(has=page.get_by_role("heading", name=name))

    add(page, work)
    expect(row("work").locator(".chip")).to_have_text("private")
    add(page, work, "public")
    expect(dialog).to_contain_text("kept the labels (private)")
    assert class_of("alpacas") == "private"
    confirm(page, "Loosen")
    assert class_of("alpacas") == "public"
    press(row("hr"), "Remove…")
    expect(dialog).to_contain_text("keeps the labels (secret)")
    confirm(page, "Remove")
    assert class_of("salaries") == "secret"
    press(row("chats"), "Remove…")
    expect(dialog).to_contain_text("the only copy of 1 conversation")
    dialog.get_by_label("Delete those conversations").check()
    confirm(page, "Remove")
    assert engine.sessions() == []
