import subprocess
import sys
from pathlib import Path


def test_no_parser_breaks_its_promise_in_a_short_seeded_run(tmp_path):
    command = [sys.executable, "-m", "fuzz", "--findings", tmp_path]
    done = subprocess.run(command, cwd=Path(__file__).parent.parent.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "settings: 200 inputs, 0 failures" in done.stdout
