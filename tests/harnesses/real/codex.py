import contextlib
import json
import subprocess

from harnesses.programs import Program
from harnesses.scripted_model import Call


class Codex(Program):
    name, executable = "codex", "codex"

    def configure(self):
        self.environment["SCRIPTED_KEY"] = "dummy"
        self.write(
            ".codex/config.toml",
            f"""\
model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
mcp_optional_startup_grace_ms = 0  # Wait for MCP servers, however busy the machine is.
approval_policy = "never"
sandbox_mode = "workspace-write"
sandbox_workspace_write.network_access = true
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features.plugins = false

[model_providers.scripted]  # on loopback
name = "scripted"
base_url = "{self.model.url}/v1"
env_key = "SCRIPTED_KEY"
""",
        )

    @contextlib.contextmanager
    def after_setup(self):
        """Trust the hooks as the owner does in /hooks, which asks Codex's app server for them and notes each hash."""
        with self.start("app-server", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:

            def ask(method, **params):
                print(json.dumps({"id": method, "method": method, "params": params}), file=server.stdin, flush=True)
                return next(reply for reply in map(json.loads, server.stdout) if reply.get("id") == method)["result"]

            ask("initialize", clientInfo={"name": "tests", "version": "1"})
            (listed,) = ask("hooks/list")["data"]
            assert listed["hooks"] and not listed["warnings"] + listed["errors"]
            trusted = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in listed["hooks"]}
            ask("config/batchWrite", edits=[{"keyPath": "hooks.state", "value": trusted, "mergeStrategy": "upsert"}])
        yield

    def prompt(self, text):
        self.run("exec", "--skip-git-repo-check", text)

    def shell(self, line):
        return Call("exec_command", {"cmd": line})

    def tool(self, name, **arguments):
        return Call(name, arguments, namespace="mcp__bethink")
