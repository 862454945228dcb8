import json

from harnesses.programs import Program
from harnesses.scripted_model import Call


class Gemini(Program):
    name = executable = installed = "gemini"

    def configure(self):
        self.environment |= {"GOOGLE_GEMINI_BASE_URL": self.model.url, "GEMINI_API_KEY": "dummy"}
        self.environment["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
        settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-flash"},
        }
        self.write(".gemini/settings.json", f"// Owners write comments.\n{json.dumps(settings, indent=2)}")

    def prompt(self, text, *options):
        self.run("--yolo", *options, "--prompt", text)

    def shell(self, line):
        return Call("run_shell_command", {"command": line})

    def tool(self, name, **arguments):
        return Call(f"mcp_bethink_{name}", arguments)

    def subagent(self, brief, *steps):
        done = Call("complete_task", {"result": {"response": "All quiet."}})
        return Call("invoke_agent", {"agent_name": "generalist", "prompt": brief}), *steps, done
