"""One run of the hook: ask the daemon, else do it here, else keep it for later. It always ends in time, with 0."""

from __future__ import annotations

import _thread  # `threading` takes as long to import as several modules of ours.
import os
import sys
import time

from bethink.core import quick_json
from bethink.surfaces.hooks import payloads
from bethink.surfaces.hooks.options import Options
from bethink.workspace import daemon_address

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bethink.harnesses.hook import Json

_PROMPT = "user-prompt-submit"
_STOP_SECONDS = 1.0  # A harness may give all the hooks of a session's end only 1.5.
_LEAST_SECONDS = 2.0  # for what must not be lost, however impatient the prompts are
_SHARE_FOR_WORK = 0.85  # The rest is for starting and leaving.
_SHARE_FOR_DAEMON = 0.4  # where this process may have to stand in for it
_TRAVEL_SECONDS = 0.02


def run(argv: list[str], *, is_the_process: bool = False) -> int:
    started, hook = time.monotonic(), None
    try:
        hook = _Hook(Options(argv), started)
        hook.run()
    except Exception as error:
        _report(error)
    if hook and hook.working.locked():
        os._exit(0)  # What it has not committed is undone, as after any crash.
    if hook and hook.is_left_to_daemon and is_the_process:
        os._exit(0)  # Nothing is open, and the harness need not wait while Python takes itself apart.
    return 0


class _Hook:
    def __init__(self, options: Options, started: float) -> None:
        if options.unknown:
            _warn(f"ignoring {' '.join(options.unknown)!r}: see `bethink hook --help`")
        self._options, self._started = options, started
        self._seconds = options.deadline_seconds
        self._payload: Json = {}
        self._event: tuple[str, Json] | None = None
        self._reply: Json | None = None
        self._failure = "it took too long"
        self._lacks_daemon = self.is_left_to_daemon = False
        self.working = _thread.allocate_lock()

    def run(self) -> None:
        self.working.acquire()
        _thread.start_new_thread(self._work, ())
        while (left := self._left(_SHARE_FOR_WORK)) > 0:
            # The deadline depends on the event, which may not be read yet.
            if self.working.acquire(timeout=min(left, 0.1)):
                self.working.release()
                break
        if self._payload == payloads.CHECK:
            self._check()
        if self._event is None:
            return
        reply = self._reply
        if reply is None:
            from bethink.surfaces.hooks.fallback import unanswered

            reply = unanswered(self._options, *self._event, self._failure)
        hook = self._harness.hook
        if output := hook.output_for(self._payload, reply):
            _print(output)
        if hook.is_start(self._payload):
            hook.started(self._event[1].get("sessionKey", ""))
        if self._lacks_daemon:
            daemon_address.start(self._options.workspace, self._options.for_daemon)

    def _check(self) -> None:
        from bethink import __version__
        from bethink.workspace.folder import Workspace

        Workspace(self._options.workspace).choose_config(self._options.config)
        _print({"version": __version__})

    def _left(self, share: float) -> float:
        name = self._event[0] if self._event else None
        seconds = {_PROMPT: self._seconds, "stop": _STOP_SECONDS}.get(name or "", max(self._seconds, _LEAST_SECONDS))
        return self._started + seconds * share - time.monotonic()

    def _work(self) -> None:
        try:
            self._payload = _read_payload()
            if payloads.is_borrowed(self._payload, self._options.harness):
                return
            self._harness = payloads.harness_of(self._payload, self._options.harness)
            if event := payloads.event_of(self._payload, self._harness):
                config = self._options.config
                self._event = event[0], event[1] | {"configPath": os.path.abspath(config) if config else ""}
                self._reply = self._answer(*self._event)
        except Exception as error:
            self._failure = _report(error)
        finally:
            self.working.release()

    def _answer(self, name: str, body: Json) -> Json:
        is_plain_prompt = name == _PROMPT and not payloads.may_label(body)
        seconds = self._left(_SHARE_FOR_WORK if is_plain_prompt else _SHARE_FOR_DAEMON)
        timed = body | {"expiresAt": time.time() + seconds - _TRAVEL_SECONDS}
        try:
            status, reply = daemon_address.post(self._options.workspace, f"/api/hooks/{name}", timed, seconds, "owner")
            if status == 200:
                self.is_left_to_daemon = True
                return reply
        except OSError as error:
            # One that took the request is only busy. A second daemon, or an engine here, would add to its trouble.
            is_busy = isinstance(error, daemon_address.NoAnswerError) and isinstance(error.__cause__, TimeoutError)
            if is_busy and is_plain_prompt:
                return {}
            self._lacks_daemon = not is_busy
        from bethink.surfaces.hooks.fallback import answer

        return answer(self._options, name, body)


def _read_payload() -> Json:
    # Not through sys.stdin, whose lock would be held at exit if the harness never closes the pipe.
    data = b"".join(iter(lambda: os.read(0, 1 << 20), b""))
    try:
        payload = quick_json.loads(data.decode(errors="replace").removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise ValueError("standard input is not a harness's JSON object: see `bethink hook --help`")
    return payload


def _print(output: Json) -> None:
    with open(1, "wb", closefd=False) as stdout:
        stdout.write(quick_json.dumps(output).encode() + b"\n")


def _report(error: Exception) -> str:
    from bethink.core.errors import BethinkError

    if not isinstance(error, BethinkError | OSError | ValueError):
        sys.excepthook(type(error), error, error.__traceback__)
    _warn(str(error))
    return str(error)


def _warn(message: str) -> None:
    try:  # noqa: SIM105
        os.write(2, f"bethink hook: {message}\n".encode(errors="backslashreplace"))
    except OSError:
        pass
