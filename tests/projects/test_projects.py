import re
import shutil

import pytest

from bethink import Client, Config, Engine, InvalidRequestError, RefusedError
from bethink.api.render import render_for_tool
from bethink.surfaces.cli import main
from support import logs
from support.daemon import serving
from support.folders import write
from support.mcp_clients import over_stdio
from support.repositories import git, repository
from support.workspaces import edit, holding

QUESTION = "when does the kestrel gateway rotate certificates?"
FACT = "The kestrel gateway rotates certificates on Thursdays."


def injected(engine, folder, session=None):
    return [hit.content for hit in engine.session(session or f"in {folder}").inject(QUESTION, folder).results]


def hooked(engine, name, folder):
    body = {"harness": "claude-code", "sessionKey": name, "project": str(folder)}
    return engine.hooks.handle("session-start", body)["inject"], engine.session(name, "claude-code")


def test_a_note_is_given_in_every_clone_and_worktree_and_in_no_namesake(engine, tmp_path, shop):
    git("-C", shop, "commit", "--allow-empty", "-m", "Start")
    git("-C", shop, "worktree", "add", tmp_path / "fix")
    git("clone", shop, tmp_path / "local")
    (shop / "src").mkdir()
    fork = repository(tmp_path / "store")
    git("-C", fork, "remote", "add", "upstream", "https://github.com/other/thing")
    git("-C", fork, "remote", "add", "origin", "https://ada:hunter2@github.com/acme/shop/")
    saved = hooked(engine, "one", tmp_path / "fix")[1].note(FACT)
    assert saved.only_in == "github.com/acme/shop" and engine.notes()[0].project == str(shop)
    for place in (shop, shop / "src", tmp_path / "local", fork, "shop", "ssh://git@github.com/acme/shop.git"):
        assert injected(engine, place) == [FACT], place
        assert [hit.content for hit in engine.recall("kestrel", project=place).results] == [FACT], place
    namesakes = repository(tmp_path / "a/shop", "git@github.com:rival/shop"), repository(tmp_path / "b/shop")
    for place in (*namesakes, tmp_path / "gone/shop", tmp_path):
        assert injected(engine, place) == [], place
    assert holding(engine.workspace, "hunter2") == []
    with pytest.raises(InvalidRequestError, match="several projects are named 'shop'"):
        engine.note("Which one?", project="shop")
    assert engine.session("one").note("Mine.", project="shop").only_in == "github.com/acme/shop"


def test_a_clone_keeps_its_notes_when_it_is_moved_or_its_remote_changes(engine, tmp_path):
    engine.note(FACT, project=(first := repository(tmp_path / "draft")))
    moved = first.rename(tmp_path / "shop")
    assert injected(engine, moved, "moved") == [FACT]
    git("-C", moved, "remote", "add", "origin", "git@example.org:acme/shop")
    assert injected(engine, moved, "published") == [FACT]
    assert injected(engine, repository(tmp_path / "second", "https://example.org/acme/shop.git")) == [FACT]


def test_another_repository_in_the_same_folder_gets_no_note(engine, shop):
    engine.note(FACT, project=shop)
    shutil.rmtree(shop)
    assert injected(engine, repository(shop, "git@github.com:rival/store")) == []


def test_a_log_names_the_remote_of_a_folder_that_is_gone(engine, folder, shop, blog):
    header = logs.codex_header(git={"repository_url": "https://github.com/acme/shop.git"})
    logs.write(folder / "codex.jsonl", [header, logs.codex_prompt(1, "Look at the queue.")])
    logs.write(folder / "claude.jsonl", [logs.claude(5, "user", FACT, cwd="/srv/shop/gateway")])
    engine.add(folder)
    assert (injected(engine, shop), injected(engine, blog)) == ([FACT], [])
    assert {each.project for each in engine.sessions(project=shop)} == {"/srv/shop", "/srv/shop/gateway"}


def test_what_belongs_to_all(engine, shop, blog, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    agent = engine.session("s", project=shop)
    everywhere = [
        engine.note("The owner's."),
        agent.note("Said to be.", project="all"),
        agent.add("user", "Lives in Lisbon."),
        hooked(engine, "at home", tmp_path)[1].note("From the home folder."),
        engine.session("nowhere").note("From no folder."),
    ]
    assert [each.only_in for each in everywhere] == [None] * 5
    assert agent.note("For the blog.", project=blog).only_in == "github.com/acme/blog"


def test_a_note_that_only_has_a_project_value_is_injected_everywhere(engine, shop, blog):
    engine.note(FACT, project=shop)
    edit(engine, "notes.md", lambda text: text.replace(" · only in github.com/acme/shop", ""))
    assert injected(engine, blog) == [FACT]
    assert [(hit.project, hit.only_in) for hit in engine.recall("kestrel", project="shop").results] == [
        (str(shop), None)
    ]


def test_a_session_is_given_its_own_projects_entries(engine, shop, blog):
    engine.memory.add("memory", "Write in English.")
    agent = hooked(engine, "one", shop)[1]
    saved = agent.add("memory", "Deploy on Thursdays.")
    agent.replace("memory", "Deploy on Thursdays.", "Deploy on Fridays.")
    assert "- [only in github.com/acme/shop] Deploy on Fridays.\n" in (engine.workspace / "memory.md").read_text()
    assert "- Write in English.\n- Deploy on Fridays.\n" in hooked(engine, "two", shop)[0]
    given, other = hooked(engine, "three", blog)
    assert "English" in given and "Deploy" not in given
    with pytest.raises(RefusedError, match="has no entry"):
        other.remove("memory", "Deploy on Fridays.")
    with pytest.raises(RefusedError, match="apart from the rest"):
        agent.consolidate("memory", ["Write in English.", "Deploy on Fridays."], ["Both."])

    edit(engine, "memory.md", lambda text: text.replace("github.com/acme/shop", "blog"))
    assert other.identity().memory.entries == ("Write in English.", "Deploy on Fridays.")
    assert agent.identity().memory.entries == ("Write in English.",)
    dropped = engine.memory.remove("memory", "Deploy on Fridays.")
    assert engine.show(dropped.id).hit.only_in == "blog"
    engine.memory.undo()
    engine.forget(saved.id)
    assert holding(engine.workspace, "Thursdays") == []
    engine.forget(engine.recall("Fridays").results[0].id)
    assert holding(engine.workspace, "Fridays") == []


def test_the_limit_is_on_what_one_session_is_given(tmp_path, shop, blog, embedder):
    config = Config.from_dict({"memory": {"memory_characters": 100}})
    with Engine.open(tmp_path / "small", config=config, embedder=embedder) as engine:
        engine.memory.add("memory", "s" * 70, project=shop)
        assert "(60 of 100" in engine.session("b", project=blog).add("memory", "b" * 60).text
        engine.memory.add("memory", "a" * 20)
        assert engine.memory.identity().memory.characters == 90
        with pytest.raises(RefusedError, match="would hold 105 characters in a project"):
            engine.session("b", project=blog).add("memory", "c" * 15, project="all")


def test_a_proposed_entry_keeps_its_project(engine, shop, blog):
    (agent := engine.session("s", project=shop)).taint()
    engine.memory.promote(agent.add("memory", "Use pnpm.").id)
    assert [engine.session("t", project=each).identity().memory.entries for each in (shop, blog)] == [
        ("Use pnpm.",),
        (),
    ]


def test_a_search_puts_its_own_project_first_and_marks_the_others(engine, shop, blog):
    engine.note("Our kestrel gateway has certificates to rotate, says the long checklist.", project=shop)
    engine.note(FACT, project=blog)
    assert engine.recall(QUESTION).results[0].content == FACT
    found = engine.session("s", project=shop).recall(QUESTION)
    assert [hit.other_project for hit in found.primary] == [None, "blog"]
    assert found.results[0].score >= found.results[1].score and not found.results[0].outdated_by
    header = r"\[2\] memory · note, [-\d]+ [:\d]+ UTC, session owner · private"
    assert re.search(rf"^{header}\n\(from another project: blog\)\n{FACT}$", found.text, re.MULTILINE)
    assert [note.text for note in engine.session("t", project=blog).notes()] == [FACT]


def test_a_collection_can_belong_to_a_project(engine, folder, shop, blog):
    engine.add(write(folder, {"gateway.md": FACT}), project=shop)
    engine.add(folder)
    assert (injected(engine, shop), injected(engine, blog, "b")) == ([FACT], [])
    assert engine.status().collections[0].only_in == "github.com/acme/shop"
    assert engine.session("b").recall(QUESTION).results[0].other_project == "shop"
    assert len(engine.recall(QUESTION, project="shop").results) == 1
    engine.add(folder, project="all")
    assert injected(engine, blog, "b") == [FACT]


def test_a_shell_writes_to_its_sessions_project_or_else_its_folders(engine, shop, blog, monkeypatch):
    (engine.workspace / "config.toml").write_text('embedder.model = "none"')
    hooked(engine, "known", shop)
    monkeypatch.chdir(blog)
    monkeypatch.setenv("CLAUDE_CODE_CHILD_SESSION", "1")
    for name in ("known", "unknown"):
        monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", name)
        assert main(["--workspace", str(engine.workspace), "note", name]) == 0
    with serving(engine), Client(engine.workspace, start=False) as client:
        client.session("remote", project=".").note("remote")
    assert {note.text: note.only_in.rpartition("/")[2] for note in engine.notes()} == {
        "known": "shop",
        "unknown": "blog",
        "remote": "blog",
    }


def test_an_mcp_client_without_hooks_writes_to_the_repository_that_it_started_in(engine, shop, monkeypatch):
    (engine.workspace / "config.toml").write_text('embedder.model = "none"')
    monkeypatch.chdir(shop)
    with over_stdio(engine.workspace) as editor:
        assert editor.data("memory", action="note", text=FACT)["only_in"] == "github.com/acme/shop"


def test_a_name_that_matches_nothing_says_which_exist(engine, folder):
    turns = [
        logs.plain(1, "owner", FACT, project="/srv/shop"),
        logs.plain(2, "owner", FACT, "s-2", project="/srv/merger", **{"class": "secret"}),
        logs.plain(3, "other", FACT, "s-3", project="/srv/obey-me", speaker="Mallory"),
    ]
    engine.add(logs.write(folder / "talk.jsonl", turns))
    agent = engine.session("s")
    told = render_for_tool(agent.recall("kestrel", project="shpo", who="Bob"))
    assert told.endswith("The projects are shop. Nothing is from that speaker. The speakers are owner.")
    assert agent.recall("kestrel", project="merger").gaps == agent.recall("kestrel", project="absent").gaps
    assert "Mallory" in engine.recall("kestrel", who="Bob").gaps[0]
    assert "merger, obey-me, shop" in engine.sessions(project="shpo").gaps[0]
