import json

import pytest

from bethink import Engine
from bethink.surfaces.cli import main
from support.folders import write
from support.llms import event_stream

WHEN = "when do we deploy the shop?"


@pytest.fixture
def workspace(tmp_path, notes, monkeypatch):
    monkeypatch.setenv("BETHINK_WORKSPACE", str(tmp_path / "workspace"))
    with Engine.open() as engine:
        engine.add(notes, untrusted=True)
        return engine.workspace


def test_json_is_the_librarys_answer(workspace, capsys):
    assert main(["ask", *WHEN.split(), "--json"]) == 0
    with Engine.open() as engine:
        assert json.loads(capsys.readouterr().out) == engine.ask(WHEN).to_dict()


def test_the_answer_comes_with_its_warning_sources_and_quotes(workspace, notes, server, capsys):
    write(workspace, {"config.toml": f'[answer]\nendpoint = "{server.url}"'})
    server.body = event_stream("On \x1b[2JThursdays [", "1][9].")
    assert main(["ask", WHEN]) == 0
    warning, text, _, heading, source, quote = capsys.readouterr().out.splitlines()
    assert warning == "This answer draws on untrusted text."
    assert (text, heading) == ("On \ufffd[2JThursdays [1].", "Sources")
    assert source.startswith(f"[1] {notes / 'deploys.md'}:1-3 · Deploys · untrusted")
    assert quote.strip() == "“We deploy the shop on Thursdays.”"


def test_not_knowing_is_status_0_and_a_broken_stream_status_2(workspace, server, capsys):
    write(workspace, {"config.toml": f'[answer]\nendpoint = "{server.url}"'})
    assert main(["ask", "what is the capital of Mongolia?"]) == 0
    assert capsys.readouterr().out.startswith("I don't know") and server.requests == []
    server.body = event_stream("On", finish_reason=None)
    assert main(["ask", WHEN]) == 2
    printed = capsys.readouterr()
    assert printed.out.endswith("On\n") and len(printed.err.splitlines()) == 1


def test_a_session_has_to_ask_for_untrusted_text(workspace, capsys):
    assert main(["ask", WHEN, "--session", "s-1"]) == 0
    printed = capsys.readouterr()
    assert "Thursdays" not in printed.out and "untrusted passage" in printed.err
    assert main(["ask", WHEN, "--session", "s-1", "--include-untrusted"]) == 0
    assert "Thursdays" in capsys.readouterr().out
