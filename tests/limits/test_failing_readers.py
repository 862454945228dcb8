import json
import subprocess
import sys
from pathlib import Path

import pytest

from bethink import Engine

# The program itself, but for one more reader.
_START = (
    "import sys; sys.path.append(sys.argv[1]); import bethink.readers as readers;"
    "from support.faulty_reader import FaultyReader; faulty = FaultyReader(); faulty.suffixes = ('.faulty',);"
    "usual = readers.default_readers; readers.default_readers = lambda *limits: [*usual(*limits), faulty];"
    "from bethink.surfaces.cli import main; sys.exit(main(sys.argv[2:]))"
)


def test_a_file_that_hangs_or_crashes_its_reader_is_skipped_reported_and_not_tried_again(tmp_path, folder):
    def report(*words):
        command = [sys.executable, "-c", _START, Path(__file__).parent.parent, "--workspace", tmp_path / "workspace"]
        done = subprocess.run([*command, "--config", config, *words, "--json"], capture_output=True, check=True)
        return json.loads(done.stdout)

    config, trace = tmp_path / "config.toml", tmp_path / "trace"
    config.write_text('[embedder]\nmodel = "none"\n[limits]\nreader_seconds = 4\n')
    for name, content in {"a.faulty": "crash", "b.faulty": f"hang {trace}", "c.md": "The heron stays."}.items():
        (folder / name).write_text(content)

    first = report("add", folder)

    crashed, hung = (each["reason"] for each in first["skipped"])
    assert "crashed" in crashed and "limits.reader_seconds" in hung
    assert first["added"] == 1
    trace.unlink()
    assert report("sync")["skipped"] == first["skipped"]
    assert not trace.exists()


@pytest.mark.parametrize(
    ("error", "reason"),
    [(KeyError("oops"), "KeyError: 'oops'"), (RecursionError(), "Recursion"), (MemoryError(), "memory")],
)
def test_a_reader_that_fails_in_this_process_costs_only_its_file(tmp_path, folder, embedder, error, reason):
    class Failing:
        type, version, suffixes, calls = "failing", 1, (".bad",), 0

        def read(self, data):
            self.calls += 1
            raise error

    (folder / "a.bad").write_text("x")
    (folder / "b.md").write_text("The heron stays.")
    failing = Failing()
    with Engine.open(tmp_path / "workspace", embedder=embedder, readers=[failing]) as engine:
        for report in (engine.add(folder), engine.sync()):
            assert [reason in each.reason for each in report.skipped] == [True]
        assert failing.calls == 1
        assert engine.recall("heron").primary
