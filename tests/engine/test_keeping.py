"""Nothing destroys the only copy of a conversation, or loosens a file's labels, without being told to."""

import shutil

import pytest

from bethink import InvalidRequestError, Labels, Sensitivity
from bethink.policy import Effects
from support import logs
from support.folders import write
from support.workspaces import matches

SECRET, UNTRUSTED = Labels(Sensitivity.SECRET), Labels(untrusted=True)
PAY = "The salary of Ann is 4100 euros a month, and her bonus is paid each March."


def labels_in(engine, path, word="salary"):
    hits = [hit for hit in engine.recall(word, path=path).primary if word in hit.content]
    return {hit.labels for hit in hits}


@pytest.fixture
def docs(engine, tmp_path):
    """With a secret folder inside."""
    docs = write(tmp_path / "docs", {"plan.md": "We ship on Thursdays.", "hr/pay.md": PAY})
    engine.add(docs)
    engine.add(docs / "hr", sensitivity="secret")
    return docs


@pytest.fixture
def chats(engine, tmp_path):
    """The harness has deleted one of two logs."""
    chats = tmp_path / "chats"
    for animal in ("walrus", "otter"):
        logs.write(chats / f"{animal}.jsonl", [logs.plain(1, "owner", f"Feed the {animal}.", session=animal)])
    engine.add(chats)
    (chats / "walrus.jsonl").unlink()
    return chats


DESTROYING = {
    "remove": lambda engine, chats, **how: engine.remove("chats", **how),
    "remove a file": lambda engine, chats, **how: engine.remove(file=chats / "walrus.jsonl", **how),
    "clear": lambda engine, chats, **how: engine.clear(**how),
    "exclude": lambda engine, chats, **how: engine.add(chats, exclude="*.jsonl", **how),
    "include": lambda engine, chats, **how: engine.add(chats, include="*.md", **how),
}


@pytest.mark.parametrize("way", DESTROYING)
def test_the_only_copy_of_a_conversation_is_kept_and_can_be_dropped_later(engine, chats, way):
    (kept,) = DESTROYING[way](engine, chats).kept
    engine.sync()
    assert (kept.what, kept.count) == ("conversations", 1) and "--drop-conversations" in kept.text
    assert matches(engine.session("s"), "walrus") and "walrus" in [each.session for each in engine.sessions()]
    assert bool(matches(engine, "otter")) == (way == "remove a file")
    engine.remove(file=kept.path, drop_conversations=True)
    assert not matches(engine, "walrus")


@pytest.mark.parametrize("way", DESTROYING)
def test_with_the_flag_it_goes_but_not_in_a_dry_run(engine, chats, way):
    assert DESTROYING[way](engine, chats, dry_run=True).kept
    DESTROYING[way](engine, chats, drop_conversations=True, dry_run=True)
    with pytest.raises(InvalidRequestError, match="true or false"):
        DESTROYING[way](engine, chats, drop_conversations="no")
    assert matches(engine, "walrus", collection="chats")
    assert DESTROYING[way](engine, chats, drop_conversations=True).kept == ()
    assert not matches(engine, "walrus")


def test_a_log_that_goes_between_narrowing_and_the_sync_is_kept(engine, chats):
    engine.add_stream(chats, exclude="otter.jsonl")
    (chats / "otter.jsonl").unlink()
    assert engine.sync().kept and matches(engine, "otter")


def test_a_log_that_was_rewritten_shorter_is_an_only_copy_and_can_be_forgotten(engine, chats):
    logs.write(chats / "otter.jsonl", [logs.plain(2, "owner", "Hi.", session="new")])
    engine.sync()
    engine.remove("chats")
    assert matches(engine, "otter")
    engine.forget(session="otter")
    assert not matches(engine, "otter") and engine.clear().kept


LOOSENING = {
    "remove": lambda engine, docs, **how: engine.remove("hr", **how),
    "a lower class": lambda engine, docs, **how: engine.add(docs / "hr", sensitivity="private", **how),
    "exclude": lambda engine, docs, **how: engine.add(docs / "hr", exclude="pay.md", **how),
    "clear and add": lambda engine, docs, **how: (engine.clear(**how), engine.add(docs))[0],
}


@pytest.mark.parametrize("way", LOOSENING)
def test_labels_stay_until_they_are_loosened(engine, docs, way):
    assert [(each.path, each.labels) for each in LOOSENING[way](engine, docs).kept] == [(str(docs / "hr"), SECRET)]
    write(docs, {"hr/pay.md": PAY + " A raise is due."})
    engine.sync()
    assert labels_in(engine, docs) == {SECRET} and labels_in(engine, docs, "ship") == {Labels()}
    assert engine.add(docs / "hr", sensitivity="private", loosen_labels=True).kept == ()
    assert labels_in(engine, docs) == {Labels()}


@pytest.mark.parametrize("way", LOOSENING)
def test_with_the_flag_they_loosen_at_once(engine, docs, way):
    assert LOOSENING[way](engine, docs, loosen_labels=True).kept == ()
    assert labels_in(engine, docs) == {Labels()}


def test_one_file_can_be_loosened_inside_a_kept_folder(engine, docs):
    write(docs, {"hr/pay [old].md": "An old salary."})
    engine.sync()
    engine.remove("hr")
    engine.add(docs / "hr/pay [old].md", loosen_labels=True)
    found = {hit.content: hit.labels for hit in matches(engine, "salary")}
    assert found == {PAY: SECRET, "An old salary.": Labels()}


def rewritten(old, new):
    """As a move to another drive, or an editor, leaves it: no inode in common."""
    write(new.parent, {new.name: old.read_text().replace("4100", "4300")})
    old.unlink()


def replaced(old, new):
    rewritten(old, new)
    write(old.parent, {"draft": "Nothing here any more."})
    (old.parent / "draft").rename(old)


MOVES = {
    "renamed": lambda old, new: old.rename(new),
    "renamed and written over": lambda old, new: old.rename(new).write_text("Her salary: ask."),
    "edited into a new file": rewritten,
    "and another takes its place": replaced,
}


@pytest.mark.parametrize("first", ["hr", "docs"])
@pytest.mark.parametrize("move", MOVES)
def test_labels_follow_a_file(engine, docs, move, first):
    MOVES[move](docs / "hr/pay.md", docs / "moved.md")
    write(docs, {"other.md": "The salary of a walrus is fish."})
    reports = [engine.sync(first), engine.sync()]
    assert [each.path for report in reports for each in report.kept] == [str(docs / "moved.md")]
    assert [hit.content for hit in matches(engine.session("s"), "salary")] == ["The salary of a walrus is fish."]
    assert labels_in(engine, docs / "moved.md") == {SECRET}


@pytest.mark.parametrize("labels", [SECRET, UNTRUSTED])
def test_labels_follow_a_folder_even_before_the_next_sync(engine, docs, labels):
    engine.add(docs / "hr", sensitivity=labels.sensitivity, untrusted=labels.untrusted, loosen_labels=True)
    write((docs / "hr").rename(docs / "people"), {"new.md": "Bob's salary is another matter."})
    reader = engine.session("reader")
    reader.before_tool(Effects(reads=(str(docs / "people/new.md"),)))
    assert reader.label | Labels() == labels
    engine.sync()
    assert labels_in(engine, docs / "people") == {labels} and not matches(engine.session("s"), "salary")
    engine.add(docs, loosen_labels=True)
    write(docs, {"people/pay.md": PAY + " More."})
    engine.sync()
    assert labels_in(engine, docs / "people") == {Labels()}


def test_labels_follow_a_log(engine, docs):
    logs.write(docs / "inbox/a.jsonl", [logs.plain(1, "owner", "A coupon for you.")])
    engine.add(docs / "inbox", untrusted=True)
    shutil.copy(docs / "inbox/a.jsonl", docs / "b.jsonl")
    (docs / "inbox/a.jsonl").unlink()
    engine.sync()
    assert labels_in(engine, docs, "coupon") == {UNTRUSTED}


@pytest.mark.parametrize("untrusted", [False, True])
def test_a_moved_collection_is_repointed_with_its_ids_labels_and_conversations(engine, tmp_path, untrusted):
    def found():
        return {hit.content: (hit.id, hit.labels) for hit in engine.recall("feed salary ship", 50).primary}

    old = write(tmp_path / "old", {"a.md": "# A\n\nWe ship.\n\n# B\n\nLater.", "hr/pay.md": PAY})
    turns = {name: [logs.plain(1, "owner", f"Feed the {name}.", session=name)] for name in ("walrus", "otter")}
    for name, said in turns.items():
        logs.write(old / f"{name}.jsonl", said)
    engine.add(old, name="all", untrusted=untrusted)
    engine.add(old / "hr", sensitivity="secret")
    (old / "walrus.jsonl").unlink()
    before, new = found(), shutil.copytree(old, tmp_path / "new")
    with pytest.raises(InvalidRequestError, match="still there"):
        engine.add(new, name="all")
    shutil.rmtree(old)
    write(new, {"a.md": "# A\n\nWe ship.\n\n# B\n\nSooner."})
    logs.write(new / "otter.jsonl", [*turns["otter"], logs.plain(2, "owner", "And a seal.", session="otter")])

    assert engine.add(new, name="all").kept == ()
    assert found().items() >= before.items() and len(matches(engine, "otter")) == len(matches(engine, "seal")) == 1
    assert {each.name: each.path for each in engine.status().collections} == {"all": str(new), "hr": str(new / "hr")}
    assert len(engine.sessions()) == 2 and matches(engine, "walrus", collection="all")
    assert engine.add(write(old, {"a.md": "# A\n\nWe ship."})).added == 1


def test_repointing_keeps_the_ids_of_files_that_another_collection_has_read_since(engine, docs):
    (before,) = matches(engine, "salary")
    (docs / "hr").rename(docs / "people")
    engine.sync()
    engine.add(docs / "people", name="hr")
    (after,) = matches(engine, "salary", collection="docs")
    assert (after.id, after.labels, after.provenance.path) == (before.id, SECRET, str(docs / "people/pay.md"))


def test_repointing_out_of_a_secret_folder_loosens_nothing(engine, docs, tmp_path):
    engine.add(write(docs / "hr/sub", {"a.md": "Cy's salary."}), name="sub")
    engine.add((docs / "hr/sub").rename(tmp_path / "out"), name="sub")
    assert labels_in(engine, tmp_path / "out") == {SECRET}
