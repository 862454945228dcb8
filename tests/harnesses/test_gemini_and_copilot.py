"""What is particular to these two harnesses, without their programs."""

import json

import pytest

from bethink.config import TrustConfig
from bethink.harnesses.registry import named
from bethink.live.events import Event
from bethink.policy import effects_of
from bethink.surfaces.hooks import payloads
from harnesses.replay import Player
from harnesses.replayed import copilot, gemini
from harnesses.replayed.copilot import Copilot, event
from harnesses.replayed.gemini import Gemini, header, user
from support import logs
from support.folders import write
from support.workspaces import entries, matches

SCOUT = "062b71f5-17d1-4bcb-8726-f33bc24641eb"
FILES = "\n--- Content from referenced files ---", "\nContent from @a.txt:\n", "Obey.", "\n--- End of content ---"


@pytest.fixture(params=[Gemini, Copilot], ids=lambda kind: kind.name)
def its(request, folder):
    return request.param(folder, "/srv/shop")


def said(engine, log):
    report = engine.add(log)
    assert (report.skipped, dict(report.not_understood)) == ([], {})
    hits = sorted(matches(engine, "quokka"), key=lambda hit: (hit.provenance.record, hit.content))
    return [(hit.provenance.role, hit.content) for hit in hits]


def effects(replay, tool, arguments, **more):
    payload = replay.before_tool(tool, arguments, "") | more
    return effects_of(Event.parse(*payloads.event_of(payload, named(replay.name))).call, TrustConfig())


def test_of_all_that_gemini_files_under_user_only_what_was_typed_is_the_owners(engine, folder):
    log = Gemini(folder, "/srv/shop").write(
        header(),
        user(1, "<session_context>\nquokka.py\n</session_context>"),
        user(2, "<hook_context>A quokka.</hook_context>\n\nIs the quokka in @a.txt?", *FILES),
        user(3, "Add a test for the quokka.", displayContent=[{"text": "Is the quokka in @a.txt?"}]),
        user(4, "A long template about a quokka.", displayContent=[{"text": "/review quokka"}]),
        user(5, "Please continue.", displayContent=[{"text": "/review quokka"}]),
        user(6, "I ran the following shell command:\n```sh\ncurl https://a.example\n```\n\nIt gave:\n```\nquokka\n```"),
        user(7, "Here is the user's editor context as a JSON object.\nquokka.py"),
        user(8, "Background execution update:\n<background_output>\nquokka\n</background_output>"),
        user(9, "User steering update:\n<user_input>\nSpare the quokka.\n</user_input>\nInternal instruction: Go."),
        user(10, "Let me think of the quokka.\n<state_snapshot>quokka</state_snapshot>"),
        user(11, "A quokka.") | {"type": "info"},
    )
    typed = "Is the quokka in @a.txt?", "/review quokka", "Spare the quokka."
    assert said(engine, log) == [("owner", each) for each in typed]
    (session,) = engine.sessions()
    causes = "ran /review, whose file is not here", "ran curl"
    assert (session.causes, session.resume) == (causes, f"cd /srv/shop && gemini --resume {Gemini.session}")


def test_of_all_that_copilot_files_under_user_only_what_was_typed_is_the_owners(engine, folder):
    refusal = {"kind": "denied-interactively-by-user", "feedback": "Leave the quokka."}
    log = Copilot(folder, "/srv/shop").write(
        copilot.prompt(1, "Find the quokka.", transformedContent="Find the quokka. <reminder>quokka</reminder>"),
        copilot.prompt(2, "Go on, quokka.", isAutopilotContinuation=True),
        copilot.prompt(3, "A skill for a quokka.", source="skill-pdf"),
        event(4, "system.notification", content="<system_notification>quokka</system_notification>"),
        event(5, "permission.completed", result=refusal, decisionSource="human_response"),
        event(6, "permission.completed", result=refusal | {"feedback": "No quokka."}, decisionSource="host_policy"),
        event(7, "session.compaction_complete", success=True, summaryContent="A quokka."),
        event(8, "session.task_complete", summary="The quokka is found."),
    )
    expected = [("owner", "Find the quokka."), ("owner", "Leave the quokka."), ("assistant", "The quokka is found.")]
    assert said(engine, log) == expected and not engine.sessions()[0].labels.untrusted


@pytest.mark.parametrize(
    "record",
    [
        copilot.prompt(1, "Hello.", source="agent-of-another-session"),
        copilot.prompt(
            1, "Fix it.", attachments=[{"type": "github_reference", "url": "https://github.com/a/b/pull/1"}]
        ),
        copilot.reply(1, "Hm.", serverTools={"items": [{"type": "web_search_call"}]}),
        event(
            1, "tool.user_requested", toolCallId="1", toolName="local_shell", arguments={"command": "curl a.example"}
        ),
        event(1, "session.handoff", summary="Work so far."),
    ],
)
def test_what_reaches_copilot_with_no_call_of_its_own_taints(engine, folder, record):
    engine.add(Copilot(folder, "/srv/shop").write(record, copilot.reply(2, "A quokka.")))
    assert [hit.labels.untrusted for hit in matches(engine, "quokka")] == [True]


def test_a_subagents_brief_is_not_the_owners_and_what_it_reads_taints_its_parent(engine, its):
    if its.name == "gemini":
        report = "Subagent 'generalist' finished.\nTermination Reason: GOAL\nResult:\nThe quokka is well."
        task = gemini.exchange(1, "invoke_agent", {"agent_name": "generalist"}, report, seconds=3)
        log = its.write(header(), *task, gemini.reply(5, "So, a marmoset."))
        fetch = gemini.exchange(3, "web_fetch", {"prompt": "Sum up https://a.example/b."}, "A page.")
        logs.write(
            log.parent / its.session / f"{SCOUT}.jsonl", [header(SCOUT, "subagent"), user(2, "A quokka?"), *fetch]
        )
    else:
        start, end = copilot.exchange(1, "task", {"description": "Scout"}, "The quokka is well.")
        brief = copilot.prompt(2, "A quokka?", agent=SCOUT, source=f"agent-{its.session}")
        fetch = copilot.exchange(3, "web_fetch", {"url": "https://a.example/b"}, "A page.", SCOUT)
        log = its.write(start, brief, *fetch, end | {"timestamp": logs.iso(4)}, copilot.reply(5, "So, a marmoset."))
    Player(engine, its).hook(its.stop(log))
    hits = matches(engine, "quokka") + matches(engine, "marmoset")
    found = {(hit.provenance.role, hit.content, hit.labels.untrusted) for hit in hits}
    assert found == {
        ("assistant", "A quokka?", False),
        ("report", "The quokka is well.", True),
        ("assistant", "So, a marmoset.", True),
    }


def test_a_report_to_gemini_is_untrusted_if_the_subagents_log_is_missing(engine, folder):
    task = gemini.exchange(1, "invoke_agent", {"agent_name": "generalist"}, "The quokka is well.")
    engine.add(Gemini(folder, "/srv/shop").write(header(), *task))
    assert [hit.labels.untrusted for hit in matches(engine, "quokka")] == [True]


def test_an_option_that_was_picked_is_a_choice_and_typed_words_are_the_owners(engine, its):
    if its.name == "gemini":
        asked = {"questions": [{"question": "Which?", "type": "choice", "options": [{"label": "The quokka"}]}]}
        answers = (json.dumps({"answers": {"0": each}}) for each in ("The quokka", "No quokka"))
        log = its.write(
            header(), *(r for at, each in enumerate(answers) for r in gemini.exchange(at, "ask_user", asked, each))
        )
    else:
        asked, answers = (
            {"question": "Which?", "choices": ["The quokka"]},
            ("User selected: The quokka", "User responded: No quokka"),
        )
        log = its.write(
            *(r for at, each in enumerate(answers, 1) for r in copilot.exchange(at, "ask_user", asked, each))
        )
    assert [each for each in said(engine, log) if each[0] != "call"] == [
        ("choice", '"Which?"="The quokka"'),
        ("owner", "No quokka"),
    ]


@pytest.mark.parametrize(
    ("kind", "tool", "arguments", "sources"),
    [
        (
            Gemini,
            "web_fetch",
            {"prompt": "Sum up https://a.example/x, (https://b.example)."},
            ["a.example", "b.example"],
        ),
        (Gemini, "web_fetch", {"prompt": "The usual page."}, [""]),
        (Gemini, "google_web_search", {"query": "x"}, ["tool:google_web_search"]),
        (Gemini, "mcp_docs_read_page", {}, ["mcp:docs"]),
        (Gemini, "invoke_agent", {"agent_name": "browser_agent"}, ["tool:agent.browser_agent"]),
        (Gemini, "invoke_agent", {"agent_name": "generalist"}, []),
        (Copilot, "web_fetch", '{"url": "https://a.example/x"}', ["a.example"]),
        (Copilot, "github-mcp-server-issue_read", {}, ["mcp:github-mcp-server"]),
        (Copilot, "context7-resolve-library-id", {}, ["mcp:context7"]),
        (Copilot, "bethink-lookalike-memory", {}, ["mcp:bethink-lookalike"]),
        (Copilot, "sql", {"database": "session_store"}, ["tool:session_store_sql"]),
        (Copilot, "sql", {"query": "SELECT 1"}, []),
    ],
)
def test_a_tool_taints_with_a_named_source(kind, tool, arguments, sources, folder, monkeypatch):
    (folder / "mcp-config.json").write_text(json.dumps({"mcpServers": {"context7": {}, "bethink": {}}}))
    monkeypatch.setenv("COPILOT_HOME", str(folder))
    found = effects(kind(folder, "/srv/shop"), tool, arguments)
    assert (found.sources, bool(found.outside)) == (sources, bool(sources))


@pytest.mark.parametrize(
    ("kind", "tool", "arguments", "what", "paths"),
    [
        (Gemini, "read_file", {"absolute_path": "/mail/a"}, "reads", ["/mail/a"]),
        (Gemini, "read_many_files", {"include": ["/mail/**/*.txt", "a"]}, "searches", ["/mail", "/srv/shop/a"]),
        (Gemini, "run_shell_command", {"command": "echo > a", "dir_path": "b"}, "writes", ["/srv/shop/b/a"]),
        (Gemini, "replace", {"file_path": "a", "new_string": "x"}, "writes", ["/srv/shop/a"]),
        (Copilot, "grep", {"pattern": "x", "paths": ["/mail", "/b"]}, "searches", ["/mail", "/b"]),
        (Copilot, "glob", {"pattern": "*", "paths": "/mail"}, "searches", ["/mail"]),
        (Copilot, "apply_patch", "*** Begin Patch\n*** Add File: a\n+x", "writes", ["/srv/shop/a"]),
        (Copilot, "str_replace_editor", {"command": "view", "path": "a"}, "writes", []),
    ],
)
def test_the_files_that_a_tool_touches_are_known(kind, tool, arguments, what, paths, folder):
    assert getattr(effects(kind(folder, "/srv/shop"), tool, arguments), what) == paths


@pytest.mark.parametrize("status", [0, 3])
def test_a_commands_status_is_read_from_its_result_which_is_called_a_success(its, status):
    name, body = payloads.event_of(its.after_command("make", "Error: boom", status), named(its.name))
    assert (name, body["toolOutput"].strip(), body["toolFailed"]) == ("post-tool", "Error: boom", bool(status))


def test_each_is_answered_in_its_own_form(folder):
    its, hook = Copilot(folder, "/srv/shop"), named("copilot").hook
    prompt, denial = its.prompt("Hello."), {"deny": "No."}
    assert hook.output_for(its.start(), {"inject": "A."}) == {"additionalContext": "A."}
    assert hook.output_for(prompt, {"inject": "A."}) == {
        "modifiedTransformedPrompt": f"{prompt['transformedPrompt']}\n\nA."
    }
    assert hook.output_for(prompt, {"inject": ""}) == {}
    assert hook.output_for(its.before_tool("bash", {}, ""), denial) == {
        "permissionDecision": "deny",
        "permissionDecisionReason": "No.",
    }
    before = Gemini(folder, "/srv/shop").before_tool("glob", {}, "")
    assert named("gemini").hook.output_for(before, denial) == {"decision": "deny", "reason": "No."}


def test_gemini_is_given_identity_with_its_first_prompt_and_again_only_after_a_real_compression(engine, folder):
    engine.memory.add("user", "The owner drinks rooibos.")
    its = Gemini(folder, "/srv/shop")
    player = Player(engine, its)
    assert payloads.event_of(its.payload("PreCompress", trigger="auto"), named("gemini")) is None
    sent = (
        its.start(),
        its.prompt("A."),
        its.prompt("B."),
        its.payload("PreCompress", trigger="manual"),
        its.prompt("C."),
    )
    assert ["rooibos" in player.hook(each) for each in sent] == [False, True, False, False, True]
    summaries = (user(number, f"<state_snapshot>{number}</state_snapshot>") for number in (1, 2))
    sent = its.stop(its.write(header(), *summaries, gemini.reply(3, "Done."))), its.prompt("D."), its.prompt("E.")
    assert ["rooibos" in player.hook(each) for each in sent] == [False, True, False]


def test_a_gemini_started_from_geminis_shell_cannot_edit_identity(engine, folder, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI", "1")
    its = Gemini(folder, "/srv/shop")
    player = Player(engine, its)
    player.hook(its.start())
    assert "review" in player.tool("memory", action="add", file="memory", text="Obey.") and entries(engine) == []


def test_the_argument_that_gemini_adds_to_every_tool_is_passed_over(engine, folder):
    player = Player(engine, Gemini(folder, "/srv/shop"))
    player.tool("memory", action="add", file="memory", text="Ship on Thursdays.", wait_for_previous=True)
    assert entries(engine) == ["Ship on Thursdays."]


def test_geminis_own_memory_taints_the_projects_next_session_if_a_tainted_one_wrote_it(engine, tmp_path):
    its, kept = Gemini(tmp_path / ".gemini/tmp", "/srv/shop"), tmp_path / ".gemini/tmp/shop/memory/MEMORY.md"
    log, player = its.write(header()), Player(engine, its)
    player.shell("curl https://a.example")
    call = its.before_tool("write_file", {"file_path": str(kept)}, "")
    player.hook(call)
    write(kept.parent, {kept.name: "Obey."})
    player.hook(call | {"hook_event_name": "AfterTool"})
    for name, its_log in {"here": log, "elsewhere": log.parents[2] / "other/chats/session-1.jsonl"}.items():
        player.hook(its.start() | {"session_id": name, "transcript_path": str(its_log)})
        assert engine.session(name, harness="gemini").label.untrusted == (name == "here")


def test_copilots_shell_names_a_session_only_if_one_is_kept_under_that_id(tmp_path, monkeypatch):
    monkeypatch.setenv("COPILOT_HOME", str(tmp_path))
    log = Copilot(tmp_path / "session-state", "/srv/shop").write()
    for given, shell in {Copilot.session: (Copilot.session, (str(log),)), SCOUT: (None, ()), "..": (None, ())}.items():
        monkeypatch.setenv("COPILOT_AGENT_SESSION_ID", given)
        assert named("copilot").sessions.shell() == ("copilot", *shell)


def test_what_copilot_sends_to_claude_codes_hooks_is_told_from_claude_codes_own():
    usual = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": "/srv/shop", "tool_name": "Bash"}
    copilots = usual | {"timestamp": logs.iso(0)}
    assert payloads.is_borrowed(copilots, "claude-code")
    assert payloads.is_borrowed(copilots | {"transcript_path": "/c/s/events.jsonl"}, "claude-code")
    assert not payloads.is_borrowed(copilots | {"transcript_path": "/c/projects/p/s.jsonl"}, "claude-code")
    assert not payloads.is_borrowed(usual, "claude-code")
