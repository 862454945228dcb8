import json

from harnesses.programs import Program
from harnesses.scripted_model import Call

_TURNED_OFF = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "SHARE")


class OpenCode1(Program):
    name, executable, installed = "opencode", "opencode", "opencode-1"
    options = ()

    def configure(self):
        self.environment |= {f"OPENCODE_DISABLE_{each}": "1" for each in _TURNED_OFF}
        self.environment["npm_config_offline"] = "true"  # It would fetch its package for plugins' authors.
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url}/v1", "apiKey": "dummy"},
            "models": {"one": {}},
        }
        settings = {"model": "scripted/one", "provider": {"scripted": provider}}
        self.write(".config/opencode/opencode.json", json.dumps(settings))

    def prompt(self, text, *options):
        self.run("run", *self.options, "--auto", "--title", text, text, *options)

    def shell(self, line):
        return Call("bash", {"command": line})

    def tool(self, name, **arguments):
        return Call(f"bethink_{name.removeprefix('memory_')}", arguments)

    def subagent(self, task):
        return Call("task", {"description": "Look", "prompt": task, "subagent_type": "general"})


class OpenCode2(OpenCode1):
    installed = "opencode-2"
    options = ("--standalone",)  # It would otherwise leave a service running.

    def shell(self, line):
        return Call("shell", {"command": line})

    def subagent(self, task):
        return Call("subagent", {"description": "Look", "prompt": task, "agent": "general"})
