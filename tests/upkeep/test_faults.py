import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.workspaces import edit, matches

FAULTS = Path(__file__).parents[2] / "benchmarks" / "faults.py"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="platform: the benchmark forks")
def test_kills_and_a_full_disk_lose_nothing_that_was_acknowledged():
    command = [sys.executable, FAULTS, "--kills", "20", "--full", "10", "--seed", "8", "--no-mount"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "kills: 20 faults" in done.stdout and "(RLIMIT_FSIZE): 10 faults" in done.stdout


def test_half_a_note_that_a_full_disk_left_is_not_taken_for_the_owners_edit(engine, monkeypatch):
    def full(descriptor):
        os.ftruncate(descriptor, os.fstat(descriptor).st_size - len(" on Thursdays.\n\n"))
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as disk:
        disk.setattr(os, "fsync", full)
        saved = engine.note("Deploys never go out on Thursdays.")
    edit(engine, "notes.md", lambda text: text + "\n## note\nA walrus.\n")
    assert engine.show(saved.id).hit.content == "Deploys never go out on Thursdays."
    assert matches(engine, "walrus")
