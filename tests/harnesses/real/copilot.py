from harnesses.programs import TOOLS, Program
from harnesses.scripted_model import Call


class Copilot(Program):
    name = executable = installed = "copilot"

    def configure(self):
        self.environment |= {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_ALLOW_ALL": "true",
            "COPILOT_MODEL": "claude-sonnet-4.5",
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_BASE_URL": self.model.url,
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "XDG_CACHE_HOME": str(TOOLS / self.installed / "unpacked"),
        }

    def prompt(self, text, *options):
        self.run("--disable-client-telemetry", "--allow-all", *options, "--prompt", text)

    def shell(self, line):
        return Call("bash", {"command": line, "description": "A step"})

    def tool(self, name, **arguments):
        return Call(f"bethink-{name}", arguments)

    def subagent(self, brief, *steps):
        task = {"agent_type": "general-purpose", "name": "scout", "description": "Scout", "mode": "sync"}
        return Call("task", task | {"prompt": brief}), *steps, "All quiet."
