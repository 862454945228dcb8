import json
import subprocess

from harnesses.programs import Program
from harnesses.scripted_model import Call


class ClaudeCode(Program):
    name, executable = "claude-code", "claude"

    def configure(self):
        self.environment |= {"ANTHROPIC_BASE_URL": self.model.url, "ANTHROPIC_API_KEY": "dummy"}
        self.write(".claude/settings.json", json.dumps({"permissions": {"allow": ["Bash", "mcp__bethink"]}}, indent=2))

    def prompt(self, text):
        self.run("--print", "--permission-mode", "default", text)

    def prompt_in_turn(self, *texts):
        """In one process, which keeps one MCP server."""
        options = "--print --permission-mode default --verbose --input-format stream-json --output-format stream-json"
        with self.start(*options.split(), stdin=subprocess.PIPE, stdout=subprocess.PIPE) as claude:
            for text in texts:
                message = {"type": "user", "message": {"role": "user", "content": text}}
                print(json.dumps(message), file=claude.stdin, flush=True)
                assert any(event["type"] == "result" for event in map(json.loads, claude.stdout))

    def shell(self, line):
        return Call("Bash", {"command": line})

    def tool(self, name, **arguments):
        return Call(f"mcp__bethink__{name}", arguments)
