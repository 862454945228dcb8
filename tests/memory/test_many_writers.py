import re
import subprocess
import sys
from collections import Counter

from bethink import Config, Engine
from support.workspaces import FILES, entries, files_of

CONFIG = '[embedder]\nmodel = "none"\n[memory]\nmemory_characters = 100000\n'
ACTIONS = 100

# In turn: a note, an add, a note, an add, and the removal of that add, which touches two files.
WORKER = """
import sys
from bethink import Engine

workspace, name, count = sys.argv[1:]
with Engine.open(workspace) as engine:
    agent = engine.session(name)
    for number in range(int(count)):
        action = ("note", "add", "note", "add", "remove")[number % 5]
        text = f"{name}-{number - (action == 'remove')}."
        agent.note(text) if action == "note" else getattr(agent, action)("memory", text)
        print(action, text, flush=True)
"""
NOTE = r"## [^\n]+ · private\n[^\n]*id [0-9a-f]{16}\n\n> (w\d-\d+\.)\n\n"


def test_eight_processes_lose_nothing_while_some_are_killed(tmp_path):
    workspace = tmp_path / "workspace"
    workspace.mkdir()
    (workspace / "config.toml").write_text(CONFIG)
    command = [sys.executable, "-c", WORKER, str(workspace)]
    workers = [subprocess.Popen([*command, f"w{n}", str(ACTIONS)], stdout=subprocess.PIPE, text=True) for n in range(8)]
    acknowledged = []
    for worker, last_line in zip(workers, (10, 25, 40), strict=False):
        for _ in range(last_line):
            acknowledged.append(worker.stdout.readline())
            assert re.fullmatch(r"<!--.*-->\n\n(- w\d-\d+\.\n)*", (workspace / "memory.md").read_text())
        worker.kill()
    for worker in workers:
        with worker:
            acknowledged += worker.stdout.readlines()
    assert [worker.returncode for worker in workers[3:]] == [0] * 5

    with Engine.open(workspace) as engine:
        held, files = entries(engine), files_of(engine)
        assert "edit" not in {change.action for change in engine.memory.history(limit=10_000)}
    assert re.fullmatch(rf"<!--.*-->\n\n(?:{NOTE})*", files["notes.md"].decode())
    noted = re.findall(NOTE, files["notes.md"].decode())
    counts, removed = Counter(held + noted), {line.split()[1] for line in acknowledged if line.startswith("remove")}
    assert len(acknowledged) >= 5 * ACTIONS + 75 and set(counts.values()) == {1}
    assert all(line.split()[1] in counts for line in acknowledged) and removed <= set(noted)

    (tmp_path / "copy").mkdir()
    for name in FILES:
        (tmp_path / "copy" / name).write_bytes(files[name])
    with Engine.open(tmp_path / "copy", config=Config.load(workspace / "config.toml")) as copy:
        assert entries(copy) == held and copy.status().passages == len(counts)
        assert b"untrusted" not in files_of(copy)["notes.md"]
