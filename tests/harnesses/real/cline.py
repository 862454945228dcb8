import json

from harnesses.programs import Program
from harnesses.scripted_model import Call


class Cline(Program):
    name = executable = installed = "cline"

    def configure(self):
        self.environment |= {
            "CLINE_NO_AUTO_UPDATE": "1",
            "CLINE_TELEMETRY_DISABLED": "1",
            "IS_TEST": "true",  # Nothing else keeps it from fetching feature flags.
            "CLINE_SESSION_BACKEND_MODE": "local",  # It would otherwise leave its hub running.
        }
        settings = {"telemetryOptOut": True, "autoUpdateEnabled": False}
        self.write(".cline/data/settings/global-settings.json", json.dumps(settings))
        self.run("auth", "-p", "openai-compatible", "-k", "dummy", "-m", "one", "-b", f"{self.model.url}/v1")

    def prompt(self, text, *options):
        self.run("--act", *options, text)

    def shell(self, line):
        return Call("run_commands", {"commands": [line]})

    def tool(self, name, **arguments):
        return Call(f"bethink_{name.removeprefix('memory_')}", arguments)

    def subagent(self, task):
        return Call("spawn_agent", {"systemPrompt": "Be brief.", "task": task})
