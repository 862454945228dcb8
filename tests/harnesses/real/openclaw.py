import contextlib
import http.client
import json
import socket
import sqlite3
import subprocess
import time

from harnesses.programs import TOOLS, Program
from harnesses.scripted_model import Call
from support.daemon import eventually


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
