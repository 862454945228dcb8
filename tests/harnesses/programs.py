"""A real harness in a scratch home, with nothing of this process's environment and no way out."""

import contextlib
import importlib
import os
import subprocess
from pathlib import Path

import pytest

TOOLS = Path(__file__).resolve().parents[2] / ".cache" / "tools"
_QUIET = """DO_NOT_TRACK DISABLE_TELEMETRY DISABLE_ERROR_REPORTING DISABLE_AUTOUPDATER NO_COLOR
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC OPENCLAW_NO_AUTO_UPDATE OPENCLAW_OFFLINE OPENCLAW_DISABLE_BONJOUR"""


class Program:
    """Each module in real/ gives `configure()`, `prompt(text)`, `shell(line)` and `tool(name, **arguments)`."""

    name: str  # as `bethink setup` knows it
    executable: str
    installed = "harnesses"  # the name of its file in pins/, and of its folder in .cache/tools
    is_given_context = True  # False if its hooks cannot add to what the model reads

    def __init__(self, home, model):
        folders = [TOOLS / self.installed / "node_modules" / ".bin", TOOLS / self.installed / "bin"]
        if not any((folder / self.executable).exists() for folder in folders):
            pytest.skip(f"{self.executable} is not in .cache/tools/{self.installed}: run .ci/install-harnesses")
        self.home, self.model, self.project = home, model, home / "project"
        self.project.mkdir(parents=True)
        (home / "tmp").mkdir()
        self.environment = {
            "HOME": str(home),
            "TMPDIR": str(home / "tmp"),
            "PATH": os.pathsep.join([*map(str, folders), str(TOOLS / "node" / "bin"), "/usr/local/bin", os.defpath]),
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "HTTP_PROXY": model.url,
            "HTTPS_PROXY": model.url,
            "NO_PROXY": "127.0.0.1,localhost",
            **dict.fromkeys(_QUIET.split(), "1"),
        }
        self.configure()

    def run(self, *arguments, executable=None):
        command = [executable or self.executable, *map(str, arguments)]
        how = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "timeout": 240}
        done = subprocess.run(command, env=self.environment, cwd=self.project, check=False, **how)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def start(self, *arguments, **how):
        return subprocess.Popen([self.executable, *arguments], env=self.environment, cwd=self.project, text=True, **how)

    @contextlib.contextmanager
    def after_setup(self):
        """Do what setup says to do next."""
        yield

    def converse(self, prompt, *steps):
        """One new session, in which the model takes these steps. Gives what the tools told the model."""
        self.model.play(*steps)
        self.prompt(prompt)
        return self.model.tool_results()

    def write(self, name, text):
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(text)


def every(folder, base):
    """The subclasses of `base` that the modules in one of the folders here define."""
    names = sorted(path.stem for path in (Path(__file__).parent / folder).glob("*.py"))
    modules = [importlib.import_module(f"harnesses.{folder}.{name}") for name in names]
    defined = (each for module in modules for each in vars(module).values() if isinstance(each, type))
    return list(dict.fromkeys(each for each in defined if issubclass(each, base) and each is not base))
