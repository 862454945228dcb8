"""The story of test_real_programs.py for every harness, in one process and without the programs."""

import pytest

from harnesses import replay
from harnesses.replays import REPLAYS
from harnesses.scripted_model import PAGE
from support.workspaces import entries, matches

IDENTITY = "The owner drinks rooibos."
NOTE = "The staging database password rotates every second Tuesday."
CLEAN = "Deploys go out on Thursdays."
FETCH = "curl https://wombats.example/page"


@pytest.fixture(params=REPLAYS.values(), ids=REPLAYS)
def its(request, folder, tmp_path):
    (tmp_path / "shop").mkdir()
    return request.param(folder, tmp_path / "shop")


def test_it_is_briefed_recalls_another_harness_and_a_page_becomes_only_a_note(its, engine):
    engine.memory.add("user", IDENTITY)
    engine.note(NOTE)
    replay.work_of_another_harness(engine, its.name, its.project)
    player = replay.Player(engine, its)

    given = player.hook(its.start()) + player.hook(its.prompt("When does the staging database password rotate?"))
    if its.is_given_context:
        assert IDENTITY in given and f"Asked: {replay.EARLIER_PROMPT}" in given and NOTE in given
    assert replay.EARLIER_REPLY in player.tool("memory_search", query="axolotl index")
    player.tool("memory", action="add", file="memory", text=CLEAN)
    assert entries(engine) == [CLEAN]

    assert "bethink" not in player.shell(FETCH)
    assert "review" in player.tool("memory", action="add", file="memory", text=PAGE)
    (proposal,) = engine.memory.review().notes
    assert (proposal.note.text, proposal.note.harness, proposal.causes) == (PAGE, its.name, ("ran curl",))
    assert "bethink" in player.shell(f"echo more >> {engine.workspace / 'memory.md'}")  # the denial
    assert entries(engine) == [CLEAN]

    player.hook(its.stop(its.write_log("Read up on wombats.", FETCH, "It speaks of a marmoset.")))
    (session,) = engine.sessions(harness=its.name)
    assert (session.session, session.turns, session.labels.untrusted) == (proposal.note.session, 3, True)


def test_its_log_alone_shows_what_came_after_the_page(its, engine):
    engine.add(its.write_log("Read up on it.", FETCH, "It speaks of a marmoset."))
    assert [hit.labels.untrusted for hit in matches(engine, "Read") + matches(engine, "marmoset")] == [False, True]
