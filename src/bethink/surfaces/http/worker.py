"""The process that `Background` starts. Its orders come on stdin, and what it is doing goes to stdout."""

from __future__ import annotations

import json
import os
import sys
import threading
from contextlib import suppress

from bethink.api.types.status import Activity
from bethink.config import Config
from bethink.engine import Engine
from bethink.ingest.watcher import Watcher, yield_the_processor
from bethink.workspace.logs import logging_to


def _take_requests(watcher: Watcher, stop: threading.Event) -> None:
    """The input ends when the daemon does, also if it was killed."""
    try:
        for line in sys.stdin:
            watcher.read_soon(json.loads(line))
    finally:
        stop.set()


def main() -> None:
    yield_the_processor()
    reports = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # What a library prints is no report.
    orders, stop = json.loads(sys.stdin.readline()), threading.Event()
    config = Config.from_dict(orders["config"])
    with (
        Engine.open(orders["workspace"], config=config, model_cache=orders["model_cache"]) as engine,
        logging_to(engine.workspace / "logs"),
    ):
        watcher = engine.watcher()
        threading.Thread(target=_take_requests, args=[watcher, stop], daemon=True).start()
        for event in watcher.run(stop):
            if isinstance(event, Activity):
                with suppress(BrokenPipeError):
                    os.write(reports, json.dumps(event.to_dict()).encode() + b"\n")


if __name__ == "__main__":
    main()
