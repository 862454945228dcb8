"""A daemon for a test: in a thread around the test's own engine, or as the real program."""

import contextlib
import http.client
import json
import os
import signal
import subprocess
import sys
import threading
import time
from typing import Any, NamedTuple

from bethink.client.running import settings_digest
from bethink.workspace import daemon_address
from bethink.workspace.folder import model_cache

PATIENCE = 90  # seconds; only a failing test waits so long


def eventually(condition):
    """The condition's value, once it has one."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not come about"
        time.sleep(0.03)
    return value


class Reply(NamedTuple):
    status: int
    body: Any  # parsed, if it is JSON
    headers: Any


class Daemon:
    def __init__(self, workspace, process=None):
        self.workspace, self.process = workspace, process
        self.address = daemon_address.published(workspace)
        self.url = self.address.url
        self.tokens = {role: daemon_address.token(workspace, role) for role in ("owner", "agent")}

    def post(self, path, body=None, *, role="owner", headers=None):
        data = body if isinstance(body, bytes) else json.dumps(body or {})
        return self.request("POST", path, data, role=role, headers=headers)

    def get(self, path, *, role="owner", headers=None):
        return self.request("GET", path, role=role, headers=headers)

    def request(self, method, path, data=None, *, role="owner", headers=None):
        sent = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {self.tokens[role]}"} if role else {})
        with contextlib.closing(http.client.HTTPConnection(self.address.authority, timeout=PATIENCE)) as connection:
            connection.request(method, path, data, sent | (headers or {}))
            response = connection.getresponse()
            content = response.read()
        is_json = response.headers.get_content_type() == "application/json"
        return Reply(response.status, json.loads(content) if is_json else content.decode(), response.headers)


@contextlib.contextmanager
def serving(engine):
    """Quick, and with the engine's own parts. Other processes find it as they would any. It does no background work."""
    from bethink.surfaces.http.background import Background
    from bethink.surfaces.http.server import Server

    server = Server(engine, Background(engine.workspace), settings=settings_digest(engine.config, model_cache()))
    thread = threading.Thread(target=server.serve_until_stopped)
    thread.start()
    try:
        eventually(lambda: daemon_address.find(engine.workspace) or not thread.is_alive())
        yield Daemon(engine.workspace)
    finally:
        server.should_exit = True
        thread.join()


@contextlib.contextmanager
def running(workspace, *options):
    """`bethink serve` itself. To go without a model, first write `[embedder] model = "none"` in the config."""
    command = [sys.executable, "-m", "bethink", "--workspace", str(workspace), "serve", *options]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: daemon_address.find(workspace) or process.poll() is not None)
            assert process.poll() is None
            yield Daemon(workspace, process)
        finally:
            process.terminate()


def stop_started(workspace):
    """Stop the daemon that the test caused to start on demand, if it did."""
    if os.path.exists(daemon_address.path_of(workspace, daemon_address.STARTING)):
        eventually(lambda: daemon_address.find(workspace))
    if address := daemon_address.find(workspace, PATIENCE):
        os.kill(address.pid, signal.SIGTERM)
        eventually(lambda: not daemon_address.published(workspace))
