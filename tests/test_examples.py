"""The manual's `python` and `console` blocks run, page by page, in a folder that holds examples/.

A command must print what the page shows, where `...` stands for anything. A block that cannot run follows the line
`<!-- skip: next -->`.
"""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from sybil import Sybil
from sybil.parsers.markdown import CodeBlockParser, SkipParser

from support.daemon import stop_started

REPOSITORY = Path(__file__).resolve().parent.parent


def printed_by(command, **options):
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def run_python(example):
    printed_by([sys.executable, "-c", example.parsed])


def run_console(example):
    for step in re.split(r"^\$ ", example.parsed, flags=re.MULTILINE)[1:]:
        command, _, shown = step.partition("\n")
        printed = printed_by(command, shell=True)
        flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        if shown and not doctest.OutputChecker().check_output(re.sub(r"\s+\.\.\.$", "...", shown), printed, flags):
            return f"`{command}` printed:\n{printed}"
    return None


MANUAL = Sybil([CodeBlockParser("python", run_python), CodeBlockParser("console", run_console), SkipParser()])
PAGES = [
    page for page in (REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/**/*.md"))) if any(MANUAL.parse(page))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(REPOSITORY / "examples", tmp_path / "examples")
    shutil.copytree(REPOSITORY / "examples" / "notes", tmp_path / "home" / "notes")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    monkeypatch.setenv("BETHINK_WORKSPACE", str(tmp_path / "workspace"))
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    try:
        for example in MANUAL.parse(page):
            example.evaluate()
    finally:
        stop_started(tmp_path / "workspace")
