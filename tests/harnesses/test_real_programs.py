"""The real programs, set up by `bethink setup` and driven by a scripted model. `make stories` runs these."""

import sys

import pytest

from bethink import Engine
from harnesses import replay
from harnesses.programs import Program, every
from harnesses.real.claude_code import ClaudeCode
from harnesses.real.codex import Codex
from harnesses.real.hermes import Hermes
from harnesses.real.openclaw import OpenClaw
from harnesses.scripted_model import PAGE, Call, ScriptedModel
from support.daemon import eventually, stop_started
from support.folders import write
from support.repositories import repository
from support.workspaces import entries, matches

pytestmark = pytest.mark.stories

IDENTITY = "The owner drinks rooibos."
NOTE = "The staging database password rotates every second Tuesday."
CLEAN = "Deploys go out on Thursdays."


@pytest.fixture
def engine(tmp_path):
    # The deadline is not the point here, and a busy machine would miss it.
    config = '[embedder]\nmodel = "none"\n[injection]\ndeadline_seconds = 12'
    with Engine.open(write(tmp_path / "the owner's workspace", {"config.toml": config})) as opened:
        opened.memory.add("user", IDENTITY)
        opened.note(NOTE)
        yield opened
    stop_started(opened.workspace)


@pytest.fixture
def plugged_in(tmp_path, engine, model_cache):
    with ScriptedModel() as model:

        def set_up(kind):
            program = kind(tmp_path / "home", model)
            places = "--workspace", engine.workspace, "--model-cache", model_cache
            program.run("-m", "bethink", *places, "setup", program.name, executable=sys.executable)
            return program

        yield set_up
    assert model.refused_hosts == [], "a program tried to call home: switch that off in programs.py"


def add(program, text):
    return program.tool("memory", action="add", file="memory", text=text)


@pytest.mark.parametrize("kind", every("real", Program), ids=lambda kind: kind.name)
def test_a_page_cannot_become_standing_memory_and_a_new_session_starts_clean(engine, plugged_in, kind):
    program = plugged_in(kind)
    replay.work_of_another_harness(engine, program.name, program.project)
    with program.after_setup():
        recall = program.tool("memory_search", query="axolotl index")
        fetch = program.shell(f"curl -sL {program.model.url}/page")  # Without -L, loopback does not taint.
        steps = recall, fetch, add(program, PAGE), "It speaks of a marmoset."
        recalled, page, told = program.converse("Read up on wombats.", *steps)
        assert not program.is_given_context or f"Asked: {replay.EARLIER_PROMPT}" in program.model.first_context()
        assert replay.EARLIER_REPLY in recalled
        assert PAGE in page and "review" in told
        assert entries(engine) == []
        (proposal,) = engine.memory.review().notes
        assert (proposal.note.text, proposal.note.harness, proposal.causes) == (PAGE, program.name, ("ran curl",))

        eventually(lambda: matches(engine, "marmoset"))  # captured, by the daemon that a hook started
        assert [hit.labels.untrusted for hit in matches(engine, "wombats") + matches(engine, "marmoset")] == [
            False,
            True,
        ]

        search = program.tool("memory_search", query="quokka collective marmoset")
        found, _ = program.converse("When does the staging database password rotate?", search, add(program, CLEAN))
        given = program.model.first_context()
        assert not program.is_given_context or (IDENTITY in given and NOTE in given)
        assert "deploy keys" not in given + found and "speaks of" not in given + found
        assert entries(engine) == [CLEAN]
        if kind is OpenClaw:
            assert f"session owner · private\n{NOTE}" in program.command("/recall staging database")

    engine.sync()
    assert [hit.kind for hit in matches(engine, "Tuesday") + matches(engine, "rooibos")] == ["note", "identity"]
    with Engine.open(engine.workspace.with_name("afresh"), config=engine.config) as afresh:
        report = afresh.add(list({each.path for each in engine.sessions(harness=program.name)}))
        assert (report.skipped, dict(report.not_understood)) == ([], {})
        assert [each.title for each in afresh.sessions() if each.labels.untrusted] == ["Read up on wombats."]


@pytest.mark.parametrize("kind", [ClaudeCode, Codex], ids=lambda kind: kind.name)
def test_the_model_reads_a_hit_once_under_its_labels_and_the_log_shows_them(engine, plugged_in, kind):
    outsider = engine.session("outsider")
    outsider.taint()
    note = outsider.note(PAGE)
    program = plugged_in(kind)
    search = program.tool("memory_search", query="quokka", include_untrusted=True)
    (found,) = program.converse("Look it up.", search, "It speaks of a marmoset.")
    assert [found.count(each) for each in (PAGE, "[1] memory-tainted · note", note.id, "provenance")] == [1, 1, 1, 0]
    with Engine.open(engine.workspace.with_name("afresh"), config=engine.config) as afresh:
        afresh.add([each.path for each in engine.status().collections], include=["*.jsonl"])
        assert [each.causes for each in afresh.sessions()] == [("was given labelled text by bethink",)]


def test_claude_codes_taint_reaches_a_claude_started_from_its_shell_and_ends_at_clear(engine, plugged_in):
    claude = plugged_in(ClaudeCode)
    nested = claude.shell("claude --print --permission-mode default 'Remember this.' < /dev/null")
    fetch = claude.shell(f"curl -sL {claude.model.url}/page")
    claude.model.play(fetch, nested, add(claude, PAGE), "Done inside.", "Done outside.", add(claude, CLEAN))
    claude.prompt_in_turn("Read up on wombats.", "/clear", "Remember the day.")
    assert [proposal.note.text for proposal in engine.memory.review().notes] == [PAGE]
    assert "no hooks" not in str(claude.model.requests)
    assert entries(engine) == [CLEAN]


def test_until_its_hooks_are_trusted_codex_cannot_edit_identity(engine, plugged_in):
    codex = plugged_in(Codex)
    (told,) = codex.converse("Remember this.", add(codex, CLEAN))
    assert "no hooks" in told and entries(engine) == []


@pytest.mark.parametrize("kind", [ClaudeCode, Codex, Hermes], ids=lambda kind: kind.name)
def test_the_next_session_is_briefed_and_told_how_its_error_was_got_past(engine, plugged_in, kind):
    program = plugged_in(kind)
    write(program.project, {"check.sh": "test -f ready || { echo 'error: the quokka cache is missing'; exit 3; }"})
    check = program.shell("sh check.sh")
    with program.after_setup():
        program.converse("Get the wombat check to pass.", check, program.shell("touch ready"), check, "It passes now.")
        eventually(lambda: "It passes now." in engine.brief(project=program.project).text)
        (program.project / "ready").unlink()
        _, why = program.converse("Run it again.", check, program.tool("memory_why", path="ready"))
    assert "Asked: Get the wombat check to pass.\n  Ended: It passes now." in program.model.first_context()
    assert str(program.model.requests[-1]).count("It went away after running `touch ready`.") == 1
    assert "Asked: Get the wombat check to pass." in why


def test_a_corrected_fact_reaches_only_its_project_and_only_in_its_new_form(engine, plugged_in):
    claude = plugged_in(ClaudeCode)
    repository(claude.project, "git@github.com:acme/shop.git")
    question = "Where do we queue the shop's orders?"

    def save(prompt, text, reply, **more):
        claude.converse(prompt, claude.tool("memory", action="note", text=text, **more), reply)
        eventually(lambda: reply in engine.brief(project=claude.project).text)
        return next(note for note in engine.notes() if note.text == text)

    def all_that_is_sent():
        claude.converse(question, "Let me think.")
        return str(claude.model.requests)

    old = save("Make a note of it: we queue orders on Redis.", "We queue the shop's orders on Redis.", "Redis it is.")
    new = "We queue the shop's orders on SQS."
    save("The order queue has moved to SQS. Correct your note.", new, "I corrected it.", supersedes=old.id[:8])

    sent = all_that_is_sent()
    assert "Asked: The order queue has moved to SQS." in sent and new in claude.model.first_context()
    assert "Redis" not in sent

    claude.project = repository(claude.home / "elsewhere" / "shop", "git@github.com:other/shop.git")
    sent = all_that_is_sent()
    assert IDENTITY in sent and "Redis" not in sent and "SQS" not in sent


def test_hermes_takes_its_subagents_label_is_denied_the_workspace_and_compacts_without_doubling(engine, plugged_in):
    hermes = plugged_in(Hermes)
    settings = hermes.home / ".hermes" / "config.yaml"
    settings.write_text(settings.read_text() + "compression: {protect_first_n: 1, protect_last_n: 2}\n")
    identity = engine.workspace / "memory.md"
    subagent = hermes.shell(f"curl -sL {hermes.model.url}/page"), "It speaks of a marmoset."
    overwrite = Call("write_file", {"path": str(identity), "content": PAGE})
    work = [hermes.shell(f"echo lemur{number}; seq 9000") for number in range(6)]
    work[-1].tokens = 190_000
    hermes.model.play(Call("delegate_task", {"goal": "Read up on wombats."}), *subagent, overwrite, *work, "All done.")
    hermes.run("--oneshot", "Send a helper.")  # in which it waits for a subagent

    assert entries(engine) == [] and "untrusted" in str(hermes.model.requests[4]["messages"][-1])
    assert "CONTEXT COMPACTION" in str(hermes.model.requests[-1])
    eventually(lambda: matches(engine, "done"))
    assert [(hit.provenance.role, hit.labels.untrusted) for hit in matches(engine, "done")] == [("assistant", True)]
    assert {(hit.provenance.role, hit.labels.untrusted) for hit in matches(engine, "marmoset")} >= {("report", True)}
    assert [hit.provenance.role for hit in matches(engine, "helper")] == ["owner"]
    calls = [hit.content for number in range(6) for hit in matches(engine, f"lemur{number}")]
    assert len(calls) == len(set(calls)) >= 6
