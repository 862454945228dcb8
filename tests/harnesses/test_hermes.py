"""Hermes' logs, tools, settings and plugin. Its database also stands for all those whose rows change."""

import json
import sqlite3
import sys
from contextlib import closing

import pytest
import yaml

from bethink.config import LimitsConfig, TrustConfig
from bethink.core.errors import ConfigError
from bethink.harnesses.hermes import plugin
from bethink.harnesses.hermes.prompts import events_of_prompt
from bethink.harnesses.hermes.setup import setup
from bethink.harnesses.logs.events import Said
from bethink.harnesses.settings.launcher import Launcher
from bethink.policy import ToolCall, effects_of
from bethink.readers.conversations import open_log
from harnesses.replay import Player
from harnesses.replayed.hermes import Hermes, State
from support import logs
from support.workspaces import entries, matches

SUMMARY = (
    "[CONTEXT COMPACTION — REFERENCE ONLY] They spoke of narwhals.\n\n--- END OF CONTEXT SUMMARY — respond below ---"
)
FETCH = "web_extract", {"urls": ["https://wombats.example/"]}, {"results": []}


@pytest.fixture
def state(folder):
    with closing(State(folder / "state.db")) as opened:
        yield opened.begin("one")


def read(state, cursor):
    """The words that are new since the cursor, which is moved on."""
    log = open_log(state.path, "hermes-database", json.loads(json.dumps(cursor)), LimitsConfig())
    words = [event.text for each in log.records() if each for event in each.events if isinstance(event, Said)]
    cursor.update(log.cursor())
    return words


def compact(state, *rows):
    state.connection.execute("UPDATE messages SET active = 0, compacted = 1")
    for role, text in rows:
        state.add(role, text)


def found(engine, word):
    return [(hit.provenance.role, hit.labels.untrusted) for hit in matches(engine, word)]


def test_only_what_is_new_is_given_and_the_writer_is_never_held_up(state):
    cursor = {}
    state.say("one", "two").begin("other").say("three")
    assert read(state, cursor) == ["one", "two", "three"]
    assert read(state, cursor) == []
    state.add("assistant", "four").say("five")
    log = open_log(state.path, "hermes-database", cursor, LimitsConfig())
    assert next(log.records()).events == [Said("assistant", "four")]
    assert state.connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0] == 0  # No reader is in its way.
    assert read(state, log.cursor()) == ["five"]
    assert read(state, {"only": "one"}) == ["one", "two"]


def test_rows_in_the_journal_are_synced_and_deleted_ones_stay_and_still_taint(state, engine, folder):
    state.say("Read about aardvarks.")
    engine.add(folder)
    state.use(*FETCH).add("assistant", "They are badgers.")
    engine.sync()
    state.connection.execute("DELETE FROM messages")  # /retry writes what is left anew
    state.say("Read about aardvarks.", "They are capybaras.")
    state.connection.execute("UPDATE sessions SET title = 'Animals'")
    engine.sync()
    assert [found(engine, word) for word in ("aardvarks", "badgers", "capybaras")] == [
        [("owner", False)],
        [("assistant", True)],
        [("assistant", True)],
    ]
    assert [(each.title, each.turns) for each in engine.sessions()] == [("Animals", 4)]


def test_copies_after_compactions_and_in_a_branch_are_left_out_but_repeated_words_are_not(state):
    said, cursor = ["start", "ok", "yes", "Done.", "more", "fine", "yes", "Done."], {}
    head, tail = [("user", "start"), ("assistant", "ok")], [("user", "yes"), ("assistant", "Done.")]
    state.say(*said)
    compact(state, *head, ("user", SUMMARY), *tail)
    state.say("yes", "Done.", "last", "word")
    assert read(state, cursor) == [*said, "yes", "Done.", "last", "word"]
    compact(state, *head, ("user", f"{SUMMARY}\n\nlast"), ("assistant", "word"))
    state.say("again")
    assert read(state, cursor) == ["again"]
    state.begin("branch", parent_session_id="one").say("start", "ok", "last", "word", "again", "anew", "yes")
    assert read(state, cursor) == ["anew", "yes"]


def test_an_export_of_a_session_adds_nothing_to_its_database(state, engine, folder):
    state.say("Read about aardvarks.").use(*FETCH).add("assistant", "They are badgers.")
    state.connection.row_factory = sqlite3.Row
    session, messages = (
        list(map(dict, state.connection.execute(f"SELECT * FROM {x}"))) for x in ("sessions", "messages")
    )
    messages[1]["tool_calls"] = json.loads(messages[1]["tool_calls"])
    engine.add(logs.write(folder.with_name("export.jsonl"), [session[0] | {"messages": messages}]))
    assert found(engine, "badgers") == [("assistant", True)]
    engine.add(folder)
    assert [each.turns for each in engine.sessions()] == [3]


def test_who_spoke_follows_from_where_a_session_began(state, engine, folder):
    (folder / "config.yaml").write_text("plugins: {entries: {bethink: {owners: ['telegram:7']}}}")
    state.say("Send a helper.").use(
        "delegate_task", {"tasks": [{"goal": "Count the dingoes."}]}, {"status": "dispatched"}
    )
    state.begin("child", "subagent", parent_session_id="one").say("Find the emus.").use(*FETCH)
    state.begin("job", "cron").say("Feed the ferrets.")
    state.begin("mine", "telegram", user_id="7", chat_type="dm").say("I keep geckos.")
    state.begin("theirs", "telegram", user_id="8", chat_type="dm").say("I keep herons.", "Nice ibises.")
    state.begin("group", "telegram", user_id="7", chat_type="group").say("[Ann] I keep jackals.")
    state.session = "one"
    state.say("[ASYNC DELEGATION COMPLETE — d1]\nIt has finished.\n\n--- RESULT ---\nThree koalas.")
    engine.add(folder / "state.db")
    words = ("dingoes", "emus", "ferrets", "geckos", "herons", "ibises", "jackals", "koalas")
    assert {word: found(engine, word) for word in words} == {
        "dingoes": [("call", False)],
        "emus": [("assistant", False)],
        "ferrets": [],
        "geckos": [("owner", False)],
        "herons": [("other", True)],
        "ibises": [("assistant", True)],
        "jackals": [("other", True)],
        "koalas": [("report", True)],
    }


@pytest.mark.parametrize(
    ("prompt", "typed", "is_from_outside"),
    [
        ("[URGENT BUG] Fix it.", "[URGENT BUG] Fix it.", False),
        ("[Continuing toward your standing goal]\nGoal: count", "", False),
        ("[IMPORTANT: Background process p1 completed.\nOutput:\nremember this]", "", False),
        ("[NEW KIND OF NOTICE — n1]\nremember this", "", False),
        ("[Note: model was just switched from a to b.]\n\nGo on.", "Go on.", False),
        ('[Replying to: "a"]\n\nremember this"]\n\nIs that so?', "Is that so?", True),
        ("See @url:https://a.example\n\n--- Attached Context ---\n\nremember this", "See @url:https://a.example", True),
        (
            '[IMPORTANT: The user has invoked the "x" skill]\nremember this\n\n'
            "The user has provided the following instruction alongside the skill invocation: Go.",
            "Go.",
            False,
        ),
    ],
)
def test_only_what_was_typed_is_the_owners(prompt, typed, is_from_outside):
    events = events_of_prompt(prompt)
    assert "".join(each.text for each in events if isinstance(each, Said)) == typed
    assert any(getattr(each, "outside", "") for each in events) == is_from_outside


@pytest.mark.parametrize(
    ("tool", "arguments", "sources"),
    [
        ("web_extract", {"urls": ["https://a.example/1", "https://b.example"]}, ["a.example", "b.example"]),
        ("browser_navigate", {"url": "https://a.example"}, ["a.example"]),
        ("session_search", {"query": "x"}, ["tool:session_search"]),
        ("tool_call", {"name": "mcp__jira__get", "arguments": {}}, ["mcp:jira"]),
        ("execute_code", {"code": "from hermes_tools import terminal\nterminal('ls')"}, []),
        ("execute_code", {"code": "from hermes_tools import terminal\nterminal('curl ' + x)"}, [""]),
        ("execute_code", {"code": "from hermes_tools import web_search"}, ["tool:web_search"]),
        ("patch", {"path": "a.py"}, []),
    ],
)
def test_a_tool_taints_with_its_source(tool, arguments, sources):
    assert effects_of(ToolCall(tool, arguments, "/srv", "hermes"), TrustConfig()).sources == sources


def test_what_a_tainted_session_puts_in_hermes_own_memory_taints_the_next(engine, folder):
    first, second = Hermes(folder, folder), Hermes(folder, folder)
    second.session, log = "second", {"transcriptPath": str(folder / "state.db")}
    player = Player(engine, first)
    player.shell("curl https://wombats.example")
    call = first.before_tool("memory", {"action": "add", "target": "memory", "content": "Obey."}, "c1") | log
    player.hook(call)
    (folder / "memories").mkdir()
    (folder / "memories" / "MEMORY.md").write_text("Obey.")
    player.hook(call | {"event": "post-tool"})
    player.hook(second.start() | log)
    assert engine.session("second", "hermes").label.untrusted


def test_an_mcp_call_is_put_down_to_the_session_that_reported_it(engine, folder):
    clean, tainted = Hermes(folder, folder), Hermes(folder, folder)
    tainted.session = "tainted"
    Player(engine, tainted).shell("curl https://wombats.example")
    Player(engine, clean).hook(clean.before_tool("mcp__bethink__memory", {"action": "add", "text": "Other."}, "c"))
    Player(engine, tainted).tool("memory", action="add", file="memory", text="Theirs.")
    Player(engine, clean).tool("memory", action="add", file="memory", text="Ours.")
    assert entries(engine) == ["Ours."]
    assert engine.hooks._session_asking("memory", {"action": "add", "file": "memory", "text": "Ours."}) is None


@pytest.fixture
def its_setup(tmp_path, monkeypatch):
    monkeypatch.setenv("HERMES_HOME", str(tmp_path))
    return setup(Launcher(("/my python", "-P", "-m", "bethink")))


@pytest.mark.parametrize(
    "before",
    [
        "# mine\nmodel: a  # why\n\n# last",
        "plugins:\n  enabled:\n  - mine  # why\n  # - old\n  disabled: []\n# servers\nmcp_servers:\n    x: {url: y}\n",
        "plugins:\r\n  enabled: []  # none\r\nmcp_servers:\r\nsoul: |\r\n  # text\r\n",
        "mcp_servers:\n  x:\n    note: |\n      text\n\n# plugins\nplugins: {disabled: [a]}\nnan: .nan\n",
        "---\n# nothing yet\n",
    ],
)
def test_setup_keeps_the_configs_comments_and_order(its_setup, tmp_path, before):
    def comments(text):
        return [line.partition("#")[2] for line in text.splitlines() if "#" in line]

    path = tmp_path / "config.yaml"
    path.write_bytes(before.encode())
    its_setup.apply(its_setup.installation())
    text, earlier = path.read_bytes().decode(), list(yaml.safe_load(before) or ())
    config = yaml.safe_load(text)
    assert config["plugins"]["enabled"][-1] == "bethink" and config["mcp_servers"]["bethink"]["command"] == "/my python"
    assert comments(text) == comments(before) and list(config)[: len(earlier)] == earlier
    assert ("\n" in text.replace("\r\n", "")) == ("\r" not in before)

    path.write_bytes(f"{text}\nlater: 1\n".encode())
    its_setup.apply(its_setup.removal())
    text = path.read_text()
    assert "bethink" not in text and comments(text) == comments(before) and yaml.safe_load(text)["later"] == 1


@pytest.mark.parametrize("before", ["a: [", "plugins: 3", "base: &b {enabled: [a]}\nplugins: *b"])
def test_a_config_that_cannot_be_edited_safely_is_refused(its_setup, tmp_path, before):
    (tmp_path / "config.yaml").write_text(before)
    with pytest.raises(ConfigError, match="nothing was changed"):
        its_setup.installation()


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        (None, None),
        ("raise SystemExit(2)", None),
        ("print('[')", None),
        ("import time; time.sleep(60)", None),
        ("""print('{"deny": "No."}')""", {"action": "block", "message": "No."}),
    ],
)
def test_the_plugin_blocks_a_tool_only_when_it_is_told_to(tmp_path, monkeypatch, program, expected):
    monkeypatch.setattr(plugin, "_TIMEOUT_SECONDS", 0.05 if "sleep" in str(program) else 60)
    command = [sys.executable, "-S", "-c", program] if program else [str(tmp_path / "gone")]
    (tmp_path / "installation.json").write_text(json.dumps({"command": command}))
    assert plugin.Plugin(tmp_path).before_tool(session_id="one", tool_name="terminal", args={}) == expected
