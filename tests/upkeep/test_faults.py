import os
import subprocess
import sys
from pathlib import Path

import pytest

FAULTS = Path(__file__).parents[2] / "benchmarks" / "faults.py"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="the benchmark forks")
def test_kills_and_a_full_disk_lose_nothing_that_was_acknowledged():
    command = [sys.executable, FAULTS, "--kills", "40", "--full", "20", "--seed", "8", "--no-mount"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "kills: 40 faults" in done.stdout and "(RLIMIT_FSIZE): 20 faults" in done.stdout
