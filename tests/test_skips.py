"""No test can quietly not run in CI."""

import subprocess
import sys
from pathlib import Path

import pytest

from support.folders import write

SUITE = {
    "conftest.py": Path(__file__).with_name("conftest.py").read_text("utf-8"),
    "test_module.py": "import pytest\npytest.importorskip('no_such_module')",
    "test_calls.py": "import pytest\n"
    "def test_tool(): pytest.skip('no Chromium')\n"
    "@pytest.mark.skipif(True, reason='platform: no pipes')\n"
    "def test_pipes(): pass\n"
    "def test_corpus(public_data): pass\n",
}


@pytest.mark.parametrize(
    ("ci", "outcome"), [("", "3 skipped, 1 deselected in"), ("true", "1 failed, 1 skipped, 1 deselected, 1 error in")]
)
def test_in_ci_only_the_platform_excuses_a_skip(tmp_path, monkeypatch, ci, outcome):
    monkeypatch.setenv("CI", ci)
    monkeypatch.delenv("PUBLIC_DATA", raising=False)
    command = [sys.executable, "-m", "pytest", "-q", "--continue-on-collection-errors", "-o"]
    command.append(f"pythonpath='{Path(__file__).parent.as_posix()}'")
    assert outcome in subprocess.run(command, cwd=write(tmp_path, SUITE), capture_output=True, text=True).stdout
