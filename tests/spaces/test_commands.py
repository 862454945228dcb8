"""`--space`, `spaces` and `tokens`."""

import io
import json
import os

from bethink.surfaces.cli import main
from support.folders import write


def test_the_life_of_a_space(root, tmp_path, capsys, monkeypatch):
    def run(*words):
        assert main(["--workspace", str(root), *words, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    write(root, {"config.toml": 'embedder.model = "none"'})
    run("--space", "ana", "note", "Ana keeps a heron.")
    run("note", "A heron needs fish.", "--space", "manual")
    assert run("spaces", "share", "manual", "ana") == {"shared": ["manual"]}
    found = run("--space", "ana", "recall", "heron")["results"]
    assert {hit["provenance"].get("space") for hit in found} == {None, "manual"}
    assert run("recall", "heron")["results"] == []
    run("spaces", "export", "ana", str(tmp_path / "ana.jsonl"))
    assert "keeps" in (exported := (tmp_path / "ana.jsonl").read_text()) and "fish" not in exported

    assert main(["--workspace", str(root), "backup", str(tmp_path / "root.zip")]) == 0
    assert "leaves out 2 spaces" in capsys.readouterr().out

    made = run("tokens", "create", "ana", "manual", "--role", "owner")
    folder = run("--space", "ana", "status")["workspace"]
    run("spaces", "delete", "ana")
    for place in (["--workspace", folder], ["--workspace", str(root), "--space", "ana"]):
        monkeypatch.setattr(
            "sys.stdin", io.TextIOWrapper(io.BytesIO(b'{"hook_event_name": "Stop", "session_id": "s"}'))
        )
        assert main([*place, "hook", "claude-code"]) == 0 and not os.path.exists(folder)
    capsys.readouterr()
    assert run("spaces", "list") == {"spaces": ["manual"]}
    assert [each["spaces"] for each in run("tokens", "list")["tokens"]] == [["manual"]]
    run("tokens", "revoke", made["id"])
    assert run("tokens") == {"tokens": []}
    assert main(["--workspace", str(root), "spaces", "delete", "ana"]) == 2
