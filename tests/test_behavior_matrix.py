"""docs/behavior-matrix.md stays true."""

import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
HEADER = ["Feature", "Public API", "Boundary", "Test"]


def rows():
    lines = (REPOSITORY / "docs" / "behavior-matrix.md").read_text(encoding="utf-8").splitlines()
    cells = [[cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in lines if line.startswith("|")]
    return [row for row in cells if row != HEADER and not row[0].startswith("---")]


def test_every_row_is_complete_and_no_feature_or_test_repeats():
    assert rows()
    assert [row for row in rows() if len(row) != len(HEADER) or not all(row)] == []
    for column in (0, -1):
        assert [cell for cell, times in Counter(row[column] for row in rows()).items() if times > 1] == []


def test_every_id_collects_exactly_one_test():
    ids = [row[-1].strip("`") for row in rows()]
    files = sorted({node.partition("::")[0] for node in ids})
    command = [sys.executable, "-m", "pytest", "--collect-only", "-q", "-p", "no:cacheprovider", "-m", ""]
    command += ["--assert=plain", *files]
    listing = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True, check=False)
    assert listing.returncode == 0, listing.stdout + listing.stderr
    collected = listing.stdout.splitlines()
    matches = {
        node: sum(line == node or line.startswith((f"{node}[", f"{node}::")) for line in collected) for node in ids
    }
    assert {node: count for node, count in matches.items() if count != 1} == {}
