import json

from harnesses.programs import Program
from harnesses.scripted_model import Call


class Pi(Program):
    name = executable = installed = "pi"

    def configure(self):
        self.environment |= {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"}
        provider = {"baseUrl": f"{self.model.url}/v1", "api": "openai-completions", "apiKey": "dummy"}
        models = {"providers": {"scripted": provider | {"models": [{"id": "one"}]}}}
        self.write(".pi/agent/models.json", json.dumps(models))

    def prompt(self, text, *options):
        self.run("--model", "scripted/one", *options, "--print", text)

    def shell(self, line):
        return Call("bash", {"command": line})

    def tool(self, name, **arguments):
        return Call(f"bethink_{name.removeprefix('memory_')}", arguments)
