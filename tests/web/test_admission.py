"""`bethink ui`, and who gets at the page's routes."""

import json
import re
import webbrowser
from importlib import resources
from pathlib import Path

import pytest

from bethink import RefusedError
from bethink.surfaces.cli.program import run
from bethink.surfaces.web import CODE_PATH
from bethink.surfaces.web.admission import CODE_SECONDS, Admission
from bethink.workspace import daemon_address
from support.daemon import Daemon, serving, stop_started
from support.folders import write


@pytest.fixture
def opened(monkeypatch):
    addresses = []
    monkeypatch.setattr(webbrowser, "open", addresses.append)
    return addresses


def enter(daemon, code):
    return daemon.post("/page/enter", {"code": code}, role=None)


def status_with(daemon, key):
    return daemon.post("/api/status", role=None, headers={"Authorization": f"Bearer {key}"}).status


def test_ui_starts_a_daemon_and_opens_the_address_that_it_prints(tmp_path, opened, capsys):
    workspace = write(tmp_path / "workspace", {"config.toml": '[embedder]\nmodel = "none"\n'})
    try:
        assert run(["--workspace", str(workspace), "ui"]) == 0
        printed, daemon = capsys.readouterr(), Daemon(workspace)
        assert opened == [printed.out.strip()]
        assert "open the address yourself" in printed.err
        url, _, code = opened[0].partition("/#code=")
        assert url == daemon.url
        assert status_with(daemon, key := enter(daemon, code).body["key"]) == 200
    finally:
        stop_started(workspace)
    written = "".join(path.read_text() for path in workspace.rglob("*.log"))
    assert not any(secret in written for secret in (code, key, daemon.tokens["owner"]))


def test_ui_can_leave_the_browser_alone(daemon, opened, capsys):
    assert run(["--workspace", str(daemon.workspace), "ui", "--no-browser", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["url"].startswith(f"{daemon.url}/#code=")
    assert opened == []


def test_ui_is_refused_in_a_harness_shell(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("CLAUDE_CODE_CHILD_SESSION", "1")
    assert run(["--workspace", str(tmp_path), "ui"]) == 2
    assert "for the owner alone" in capsys.readouterr().err
    assert daemon_address.published(tmp_path) is None


def test_a_code_works_once_and_its_key_ends_with_the_daemon(engine):
    with serving(engine) as daemon:
        code = daemon.post(CODE_PATH).body["code"]
        assert status_with(daemon, code) == 401
        assert status_with(daemon, key := enter(daemon, code).body["key"]) == 200
        assert [enter(daemon, each).status for each in (code, "", None, [code], "é")] == [403] * 5
    with serving(engine) as daemon:
        assert status_with(daemon, key) == 401


def test_a_code_expires():
    now = 1000.0
    admission = Admission(lambda: now)
    early, late = admission.new_code(), admission.new_code()
    now += CODE_SECONDS - 1
    assert admission.key_for(early)
    now += 1
    with pytest.raises(RefusedError, match="expired"):
        admission.key_for(late)


def test_the_pages_routes_are_the_owners_alone(daemon):
    for path in (CODE_PATH, "/api/page/preview", "/api/page/recalls"):
        assert [daemon.post(path, {"query": "x"}, role=role).status for role in (None, "agent")] == [401, 403]


def test_every_file_is_served_under_the_policy_and_names_no_other_host(daemon):
    static = Path(resources.files("bethink.surfaces.web")) / "static"
    for file in static.rglob("*.*"):
        status, text, headers = daemon.get(f"/page/{file.relative_to(static).as_posix()}", role=None)
        assert status == 200
        policy = headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "require-trusted-types-for 'script'" in policy
        assert "unsafe" not in policy
        assert set(re.findall(r"https?://[^/]+", text)) <= {"http://www.w3.org"}  # SVG's namespace
    assert {daemon.get(f"/page/{name}", role=None).status for name in ("lib", "../admission.py")} == {404}
