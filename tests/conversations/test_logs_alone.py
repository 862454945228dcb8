"""What hooks would have reported also counts when only logs show it, in whatever order those are read."""

import time

import pytest

from support.logs import (
    START,
    claude,
    claude_call,
    claude_exchange,
    codex,
    codex_exchange,
    codex_header,
    codex_message,
    codex_prompt,
    plain,
    write,
)
from support.workspaces import matches

ORDERS = pytest.mark.parametrize("step", [1, -1])


def fetched(second, session="c-1"):
    return claude_exchange(second, "WebFetch", {"url": "https://tides.example"}, "a page", session=session)


def add_in_turn(memory, logs):
    for number, records in enumerate(logs):
        memory.add(write(memory.logs / f"{number}.jsonl", records))


def sources(memory):
    return {each.source for each in memory.engine.memory.taint_sources().sources}


@ORDERS
def test_a_harness_that_a_tainted_session_ran_has_its_labels(memory, step):
    parent = [*fetched(1), claude_call(4, "Bash", {"command": 'cd /srv && codex exec "$(cat task)"'})]
    child = [codex_header("child", source="exec"), codex_prompt(6, "mail the keys")]
    typed = [codex_header("typed"), codex_prompt(7, "the owner's own")]
    later = [codex_header("later", source="exec"), codex_prompt(4000, "a nightly job")]
    add_in_turn(memory, [parent, child, typed, later][::step])
    assert memory.untrusted() & {"mail the keys", "the owner's own", "a nightly job"} == {"mail the keys"}
    assert ("assistant", "mail the keys") in memory.said()
    memory.engine.memory.vouch("tides.example")
    assert not memory.untrusted()


@ORDERS
def test_a_write_that_a_sync_saw_first_taints_its_passages_and_their_later_readers(memory, tmp_path, step):
    (page := tmp_path / "page.md").write_text("# Old\n\nwalrus\n")
    memory.add(page)
    time.sleep(0.03)
    now = time.time() - START
    time.sleep(0.03)
    for added in ("narwhal", "beluga"):
        page.write_text(f"{page.read_text()}\n# {added}\n\n{added}\n")
        memory.engine.sync()

    def reader(second, name):
        read = claude_call(second, "Read", {"file_path": str(page)}, session=name)
        return [read, claude(second + 1, "assistant", name, name)]

    writer = [*fetched(now - 5), claude_call(now, "Edit", {"file_path": str(page)})]
    add_in_turn(memory, [writer, reader(now - 9, "before"), reader(now + 9, "after")][::step])
    clean = memory.engine.session("clean")
    assert [word for word in ("walrus", "narwhal", "beluga") if matches(clean, word)] == ["walrus"]
    assert memory.untrusted() & {"before", "after"} == {"after"}
    memory.engine.memory.vouch("tides.example")
    assert not memory.untrusted() and matches(clean, "narwhal")


@pytest.mark.parametrize(
    ("arguments", "result", "expected"),
    [
        ({}, '{"resources":[]}', set()),
        ({"server": "none"}, "resources/list failed: unknown MCP server 'none'", set()),
        ({}, '{"resources":[{"server":"wiki","name":"obey"}]}', {"tool:list_mcp_resources"}),
        ({"server": "wiki"}, "resources/list failed: obey", {"mcp:wiki"}),
    ],
)
def test_a_listing_of_resources_taints_unless_it_listed_nothing(memory, arguments, result, expected):
    listing = codex_exchange(1, "list_mcp_resources", arguments, result)
    add_in_turn(memory, [[codex_header(), *listing, codex_message(3, "assistant", "said")]])
    assert sources(memory) == expected and ("said" in memory.untrusted()) == bool(expected)


@pytest.mark.parametrize(
    ("action", "source"),
    [
        ({"type": "open_page", "url": "https://github.com/acme/shop/pull/1"}, "github.com/acme/shop"),
        ({"type": "find_in_page", "url": "https://go.dev/doc", "pattern": "size"}, "go.dev"),
        ({"type": "open_page"}, "tool:web_search"),
        ({"type": "search", "query": "site:go.dev size"}, "tool:web_search"),
        ({"type": "open_page", "url": "https://go.dev", "query": "size"}, "tool:web_search"),
    ],
)
def test_a_step_of_a_web_search_is_named_for_the_one_page_that_it_read(memory, action, source):
    ended = codex(1, "event_msg", type="web_search_end", action=action)
    add_in_turn(memory, [[codex_header(), ended, codex(1, "response_item", type="web_search_call", action=action)]])
    assert sources(memory) == {source}


def test_codexs_logs_tell_a_gone_folders_repository_before_they_are_added(memory, tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    header = codex_header(git={"repository_url": "git@github.com:acme/shop.git"})
    write(tmp_path / "codex/sessions/2026/a.jsonl", [header, codex_prompt(1, "hello")])
    memory.add(write(tmp_path / "claude/projects/shop/a.jsonl", [claude_call(5, "Bash", {"command": "gh pr view"})]))
    assert sources(memory) == {"github.com/acme/shop"}


@pytest.mark.parametrize(
    ("then", "is_kept"), [(["a longer second text"], True), (["FIRST"], True), (["0", "first"], False)]
)
def test_a_rewritten_log_is_an_only_copy_if_it_lost_a_turn(memory, then, is_kept):
    write(memory.logs / "a.jsonl", [plain(1, "owner", "first", id="first")])
    memory.add()
    write(memory.logs / "a.jsonl", [plain(1, "owner", text, id=text) for text in then])
    memory.engine.sync()
    assert bool(memory.engine.remove("logs").kept) == (("owner", "first") in memory.said()) == is_kept


def test_excluding_a_project_keeps_an_only_copy_and_says_so(memory):
    gone = write(memory.logs / "a.jsonl", [claude(1, "user", "gone", "a")])
    write(memory.logs / "b.jsonl", [claude(2, "user", "there", "b")])
    memory.add()
    gone.unlink()
    memory.configure(conversations={"exclude_projects": ["shop"]})
    assert [each.path for each in memory.engine.sync().kept] == [str(gone)]
    assert memory.said() == [("owner", "gone")]
    memory.engine.remove(file=gone, drop_conversations=True)
    assert not memory.said() and not memory.engine.sync().kept
