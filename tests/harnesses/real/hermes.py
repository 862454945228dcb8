import json
import time

from harnesses.programs import Program
from harnesses.scripted_model import Call


class Hermes(Program):
    name = executable = installed = "hermes"

    def configure(self):
        # It has no switch for these two, but does not ask while it has a recent answer.
        self.write(".hermes/.update_check", json.dumps({"ts": time.time(), "behind": 0, "rev": None, "ver": "0.19.0"}))
        self.write(".hermes/models_dev_cache.json", json.dumps({"custom": {"models": {}}}))
        self.write(
            ".hermes/config.yaml",
            f"""\
# The owner's own comment.
model:
  provider: custom
  base_url: {self.model.url}/v1
  api_key: dummy
  default: scripted
  context_length: 200000
mcp_discovery_timeout: 120  # Wait for MCP servers, however busy the machine is.
approvals: {{mode: "off"}}
model_catalog: {{enabled: false}}
security:
  tirith_enabled: false
  allow_lazy_installs: false
""",
        )

    def prompt(self, text):
        self.run("chat", "--quiet", "--query", text)

    def shell(self, line):
        return Call("terminal", {"command": line})

    def tool(self, name, **arguments):
        return Call(f"mcp__bethink__{name}", arguments)
