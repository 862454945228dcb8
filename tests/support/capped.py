"""The real program, in a process with little memory."""

import json
import subprocess
import sys

GIGABYTE = 1_000_000_000

# On two cores, since libraries reserve memory for a thread on each.
_START = (
    "import os, resource, sys; os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2]);"
    "kind, cap = getattr(resource, sys.argv[1]), int(sys.argv[2]);"
    "resource.setrlimit(kind, (cap, cap)); from bethink.surfaces.cli import main; sys.exit(main(sys.argv[3:]))"
)


class Capped:
    """A workspace, by default with no model, and its command line."""

    def __init__(self, workspace, kind="RLIMIT_AS", cap=GIGABYTE):
        self.workspace, self.kind, self.cap = workspace, kind, cap
        workspace.mkdir()
        self.configure()

    def configure(self, model="none", **limits):
        lines = ["[embedder]", f'model = "{model}"', "[limits]", *(f"{key} = {n}" for key, n in limits.items())]
        (self.workspace / "config.toml").write_text("\n".join(lines))

    def command(self, *words):
        return [sys.executable, "-c", _START, self.kind, str(self.cap), "--workspace", self.workspace, *words]

    def run(self, *words):
        return subprocess.run(self.command(*words), capture_output=True, text=True, timeout=300)

    def report(self, *words):
        done = self.run(*words, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def refusal(self, *words):
        done = self.run(*words)
        assert (done.returncode, len(done.stderr.splitlines())) == (2, 1), done.stderr
        return done.stderr

    def found(self, query):
        return [hit["content"] for hit in self.report("recall", query)["results"] if not hit["supplementary"]]
