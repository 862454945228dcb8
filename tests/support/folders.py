"""Folders of files for a test, and short ways to look at what recall finds in them."""

import os
import subprocess
import sys
from pathlib import Path


def write(folder, files):
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(folder)


def names(found):
    return [os.path.basename(hit.provenance.path) for hit in found.primary]


def files_with(engine, word, **filters):
    """The names of the files in which the index holds a word."""
    hits = engine.recall(word, limit=100, syntax=True, **filters).primary
    places = [place for hit in hits for place in (hit.provenance, *hit.provenance.also)]
    return sorted({os.path.basename(place.path) for place in places})


def start_python(code, *arguments, **options):
    """Another process, which can import `support` too."""
    tests = str(Path(__file__).parent.parent)
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.Popen(command, env=os.environ | {"PYTHONPATH": tests}, text=True, **options)
