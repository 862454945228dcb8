"""The OpenClaw plugin as setup installs it, in Node but without OpenClaw, which takes long to start."""

import contextlib
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from bethink.surfaces.cli import main
from harnesses.programs import TOOLS


def install(workspace, state):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPENCLAW_STATE_DIR", str(state))
        assert main(["--workspace", str(workspace), "setup", "openclaw"]) == 0
    return state / "extensions" / "bethink"


def node():
    found = shutil.which("node", path=os.pathsep.join([str(TOOLS / "node" / "bin"), os.environ["PATH"]]))
    if not found:
        pytest.skip("the plugin needs Node: .ci/install-tools installs it")
    return found


@contextlib.contextmanager
def hosted(folder):
    """Gives a function that does one of the actions of plugin_host.mjs."""
    command = [node(), Path(__file__).with_name("plugin_host.mjs"), folder / "index.js"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as host:

        def act(*action):
            print(json.dumps(action), file=host.stdin, flush=True)
            return json.loads(host.stdout.readline())

        yield act
    assert host.returncode == 0
