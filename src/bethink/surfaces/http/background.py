"""The daemon's background work. It has a process of its own, which can yield the processor and may crash alone."""

from __future__ import annotations

import json
import logging
import queue
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Self

from bethink.api.types.status import Activity
from bethink.config import Config
from bethink.ingest.watch_state import Pause

log = logging.getLogger(__name__)

_SECONDS_TO_STOP = 5
_LONGEST_REST = 600  # between attempts, while the worker keeps dying
_MOST_REQUESTS = 1000


class Background:
    def __init__(self, workspace: Path) -> None:
        self._workspace = workspace
        self._pause = Pause(workspace)
        self._activity = Activity()
        self._requests: queue.Queue[str] = queue.Queue(_MOST_REQUESTS)
        self._stopping = threading.Event()

    @property
    def activity(self) -> Activity:
        return replace(self._activity, paused=self._pause.is_set)

    @property
    def is_working(self) -> bool:
        return self._activity.stage != "idle" and not self._pause.is_set

    def set_paused(self, paused: bool) -> Activity:
        self._pause.set(paused)
        return self.activity

    def read_soon(self, path: str) -> None:
        """Have a log read, if a collection holds it. This returns at once."""
        with suppress(queue.Full):  # The watcher notices the log by itself, only later.
            self._requests.put_nowait(path)

    @contextmanager
    def running(self, config: Config, model_cache: Path) -> Iterator[Self]:
        orders = {"workspace": str(self._workspace), "config": asdict(config), "model_cache": str(model_cache)}
        self._activity = Activity("reading")
        keeper = threading.Thread(target=self._keep_running, args=[orders])
        keeper.start()
        try:
            yield self
        finally:
            self._stopping.set()
            keeper.join()

    def _keep_running(self, orders: object) -> None:
        rest = 1
        while True:
            status = self._run_worker(orders)
            if self._stopping.is_set():
                return
            log.error("the background worker ended with status %d, and starts again in %d s", status, rest)
            self._activity = Activity(problem="the background worker failed: see logs/bethink.log in the workspace")
            if self._stopping.wait(rest):
                return
            rest = min(rest * 2, _LONGEST_REST)

    def _run_worker(self, orders: object) -> int:
        command = [sys.executable, "-P", "-m", "bethink.surfaces.http.worker"]
        pipe = subprocess.PIPE
        # Its own group keeps Ctrl-C away. In a session of its own, Linux would ignore its low priority.
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, bufsize=0, process_group=0) as worker:
            assert worker.stdin and worker.stdout
            listener = threading.Thread(target=self._listen, args=[worker.stdout])
            listener.start()
            with suppress(OSError), worker.stdin:  # The end of its input tells it to stop.
                worker.stdin.write(json.dumps(orders).encode() + b"\n")
                while worker.poll() is None and not self._stopping.is_set():
                    with suppress(queue.Empty):
                        worker.stdin.write(json.dumps(self._requests.get(timeout=0.1)).encode() + b"\n")
            try:
                worker.wait(_SECONDS_TO_STOP)
            except subprocess.TimeoutExpired:
                worker.kill()  # Each of its steps is a transaction.
            listener.join()
        return worker.returncode

    def _listen(self, lines: Iterator[bytes]) -> None:
        for line in lines:
            with suppress(ValueError):  # It was killed within a line.
                self._activity = Activity.from_dict(json.loads(line))
