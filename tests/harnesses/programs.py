"""The real harnesses, each in a scratch home, with nothing of this process's environment and no way out."""

import contextlib
import http.client
import json
import os
import socket
import sqlite3
import subprocess
import time
from pathlib import Path

import pytest

from harnesses.scripted_model import Call
from support.daemon import eventually

TOOLS = Path(__file__).resolve().parents[2] / ".cache" / "tools"
_PROGRAMS = TOOLS / "harnesses" / "node_modules" / ".bin"
_QUIET = """DO_NOT_TRACK DISABLE_TELEMETRY DISABLE_ERROR_REPORTING DISABLE_AUTOUPDATER NO_COLOR
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC OPENCLAW_NO_AUTO_UPDATE OPENCLAW_OFFLINE OPENCLAW_DISABLE_BONJOUR"""


class Program:
    name: str  # as `bethink setup` knows it
    executable: str

    def __init__(self, home, model):
        if not (_PROGRAMS / self.executable).exists():
            pytest.skip(f"{self.executable} is not in .cache/tools/harnesses: .ci/install-tools installs it from npm")
        self.home, self.model, self.project = home, model, home / "project"
        self.project.mkdir(parents=True)
        (home / "tmp").mkdir()
        self.environment = {
            "HOME": str(home),
            "TMPDIR": str(home / "tmp"),
            "PATH": os.pathsep.join([str(_PROGRAMS), str(TOOLS / "node" / "bin"), "/usr/local/bin", os.defpath]),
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
        (self.home / name).parent.mkdir(exist_ok=True)
        (self.home / name).write_text(text)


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


class OpenClaw(Program):
    name, executable = "openclaw", "openclaw"

    def configure(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.environment |= {f"OPENCLAW_SKIP_{part}": "1" for part in ("CHANNELS", "CRON", "CANVAS_HOST")}
        self.environment["NODE_COMPILE_CACHE"] = str(TOOLS / "node-compile-cache")
        self.write(
            ".openclaw/openclaw.json",
            f"""\
// JSON5, as owners write it.
{{
  update: {{ checkOnStart: false }},
  telemetry: {{ enabled: false }},
  logging: {{ file: {json.dumps(str(self.home / "openclaw.log"))} }},
  gateway: {{
    mode: "local", bind: "loopback", port: {self.port}, auth: {{ mode: "token", token: "dummy" }},
    controlUi: {{ enabled: false }}, http: {{ endpoints: {{ chatCompletions: {{ enabled: true }} }} }},
  }},
  plugins: {{ allow: ["memory-core"] }},
  memory: {{ search: {{ provider: "none" }} }},
  tools: {{ profile: "coding" }},
  agents: {{ defaults: {{ model: "scripted/one", workspace: {json.dumps(str(self.project))}, skipBootstrap: true }} }},
  models: {{
    catalogRefresh: {{ enabled: false }},
    providers: {{
      scripted: {{
        baseUrl: '{self.model.url}', api: "anthropic-messages", apiKey: "dummy",
        models: [{{ id: "one", name: "one" }}],
      }},
    }},
  }},
}}
""",
        )

    @contextlib.contextmanager
    def after_setup(self):
        with self.start("gateway", "run", stdin=subprocess.DEVNULL) as gateway:
            try:
                deadline = time.monotonic() + 400  # On a busy machine its start alone takes minutes.
                while not self._is_ready():
                    assert gateway.poll() is None and time.monotonic() < deadline, "the gateway did not start"
                    time.sleep(0.2)
                yield
            finally:
                gateway.terminate()

    def prompt(self, text):
        """Each request to this endpoint is a new session."""
        body = {"model": "openclaw", "messages": [{"role": "user", "content": text}]}
        status, reply = self._request("POST", "/v1/chat/completions", json.dumps(body))
        assert status == 200, reply

    def command(self, text):
        """Send a slash command to the main chat. Reading its reply from the log spares another slow start."""
        params = {"sessionKey": "agent:main:main", "message": text, "idempotencyKey": "1"}
        self.run("gateway", "call", "chat.send", "--timeout", 120_000, "--params", json.dumps(params))
        log = self.home / ".openclaw/agents/main/agent/openclaw-agent.sqlite"
        select = "SELECT event_json FROM transcript_events WHERE event_json LIKE '%gateway-injected%'"
        with contextlib.closing(sqlite3.connect(f"{log.as_uri()}?mode=ro", uri=True)) as database:
            ((event,),) = eventually(lambda: database.execute(select).fetchall())
        return json.loads(event)["message"]["content"][0]["text"]

    def _is_ready(self):
        with contextlib.suppress(OSError):
            return self._request("GET", "/readyz")[0] == 200

    def _request(self, method, path, body=None):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=240)) as connection:
            connection.request(
                method, path, body, {"Authorization": "Bearer dummy", "Content-Type": "application/json"}
            )
            response = connection.getresponse()
            return response.status, response.read()

    def shell(self, line):
        return Call("exec", {"command": line})

    def tool(self, name, **arguments):
        return Call(f"bethink_{name.removeprefix('memory_')}", arguments)
