"""How a workspace's daemon is found, started and called. Hooks import this for every prompt, so it imports little.

A daemon that was killed leaves its address behind, and any program may then listen on that port. So each connection
begins with a knock, to which only the daemon that wrote the address knows the reply. Nothing is sent before that.
"""

from __future__ import annotations

import _socket  # Importing `socket`, its wrapper, would add nearly a tenth to a hook's time.
import io
import os
import sys
import time

from bethink import __version__
from bethink.core import quick_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    import socket

FOLDER = "daemon"
ADDRESS = "address.json"
STARTING = "starting"  # empty while a daemon starts, and then gone, or the reason why it could not
KNOCK_PATH = "/knock"

# How long one start keeps others from trying, and so how often a daemon that cannot start is tried again.
_START_SECONDS = 30


class NoAnswerError(OSError):
    """The request was sent, so it may have taken effect."""


class NotRunningError(OSError):
    """No daemon of this release was reached, and nothing was sent."""


class Address:
    """What a running daemon publishes. `settings` is a digest of its config, and `folder` tells whose it is."""

    def __init__(
        self, host: str, port: int, pid: int, version: str, settings: str, knock: str, reply: str, folder: str = ""
    ) -> None:
        self.folder = folder
        self.host, self.port, self.pid = host, port, pid
        self.version, self.settings = version, settings
        self.knock, self.reply = knock, reply

    @property
    def authority(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def url(self) -> str:
        return f"http://{self.authority}"


def path_of(workspace: str | os.PathLike[str], name: str) -> str:
    return os.path.join(workspace, FOLDER, name)


def require_not_deleted(workspace: str | os.PathLike[str]) -> None:
    """A hook or a client may still be set up for the folder of a deleted space, and must not make that anew."""
    if not os.path.exists(workspace):
        from pathlib import Path

        from bethink.workspace.space_records import record_of

        record_of(Path(workspace))


def make_folder(workspace: str | os.PathLike[str]) -> None:
    require_not_deleted(workspace)
    for folder in (workspace, os.path.join(workspace, FOLDER)):
        os.makedirs(folder, mode=0o700, exist_ok=True)


def identity_of(workspace: str | os.PathLike[str]) -> str:
    """The same by every path that leads to a folder, and another for a copy of it."""
    status = os.stat(workspace)
    return f"{status.st_dev}:{status.st_ino}"


def published(workspace: str | os.PathLike[str]) -> Address | None:
    """The last address that was published, whether or not its daemon lives. One that was copied here is none."""
    try:
        with open(path_of(workspace, ADDRESS), "rb") as file:
            address = Address(**quick_json.loads(file.read().decode()))
        return address if address.folder in ("", identity_of(workspace)) else None
    except (OSError, ValueError, TypeError):
        return None


def find(workspace: str | os.PathLike[str], seconds: float = 2.0) -> Address | None:
    """The daemon that is running and answers in time, of whichever release."""
    try:
        address, connection = connect(workspace, time.monotonic() + seconds)
    except NotRunningError:
        return None
    connection.close()
    return address


def token(workspace: str | os.PathLike[str], role: str) -> str:
    """The token of the "owner" or of an "agent". It is made on first use, and stays until its file is deleted."""
    path = path_of(workspace, f"{role}.token")
    if not os.path.exists(path):
        from contextlib import suppress

        from bethink.workspace import atomic

        make_folder(workspace)
        with suppress(FileExistsError), atomic.new_file(path, overwrite=False) as draft:
            draft.write(os.urandom(32).hex().encode())
    with open(path, "rb") as file:
        return file.read().decode("latin-1").strip()


def start(workspace: str | os.PathLike[str], options: list[str] | None = None) -> bool:
    """Start a daemon without waiting for it, unless one is being started. `options` go before `serve`."""
    workspace = os.path.abspath(workspace)
    make_folder(workspace)
    if not _claim_start(path_of(workspace, STARTING)):
        return False
    import subprocess
    import threading

    command = [sys.executable, "-P", "-m", "bethink", "--workspace", workspace, *(options or ()), "serve"]
    with open(path_of(workspace, "stderr.log"), "wb") as errors:
        process = subprocess.Popen(
            [*command, "--on-demand"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            start_new_session=True,
            creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
        )
    threading.Thread(target=process.wait, daemon=True).start()  # A caller that lives on is left no zombie.
    return True


def _claim_start(marker: str) -> bool:
    try:
        if abs(time.time() - os.stat(marker).st_mtime) < _START_SECONDS:
            return False
        os.unlink(marker)
    except FileNotFoundError:
        pass
    try:
        os.close(os.open(marker, os.O_CREAT | os.O_EXCL, 0o600))
    except FileExistsError:
        return False
    return True


def connect(workspace: str | os.PathLike[str], deadline: float) -> tuple[Address, socket.socket]:
    """A connection whose other end has shown itself to be the daemon. `deadline` is on the monotonic clock."""
    import socket

    address, bare = _connect(workspace, deadline)
    seconds, connection = bare.gettimeout(), socket.socket(fileno=bare.detach())
    connection.settimeout(seconds)
    return address, connection


def _connect(workspace: str | os.PathLike[str], deadline: float) -> tuple[Address, _socket.socket]:
    address = published(workspace)
    if address is None:
        raise NotRunningError("no daemon is running")
    connection = _socket.socket(_socket.AF_INET6 if ":" in address.host else _socket.AF_INET)
    try:
        connection.settimeout(_left(deadline))
        connection.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
        connection.connect((address.host, address.port))
        knock = f"GET {KNOCK_PATH} HTTP/1.1\r\nHost: {address.authority}\r\nX-Bethink-Knock: {address.knock}\r\n\r\n"
        if _exchange(connection, knock.encode(), deadline) != (200, address.reply.encode()):
            raise ConnectionError("what listens there is not the daemon, or is about to exit")
    except (OSError, ValueError, TypeError, OverflowError) as error:
        connection.close()
        raise NotRunningError(f"no daemon answers at {address.url}: {error}") from error
    return address, connection


def post(
    workspace: str | os.PathLike[str], path: str, body: object, seconds: float, role: str = "agent"
) -> tuple[int, dict[str, object]]:
    """Send JSON to the daemon, and give the status and the JSON of its answer. All of it takes at most `seconds`."""
    deadline = time.monotonic() + seconds
    address, connection = _connect(workspace, deadline)
    try:
        if address.version != __version__:
            raise NotRunningError(f"the daemon is release {address.version}, and this is {__version__}")
        data = quick_json.dumps(body).encode()
        head = (
            f"POST {path} HTTP/1.1\r\nHost: {address.authority}\r\nAuthorization: Bearer {token(workspace, role)}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(data)}\r\n\r\n"
        )
        try:
            status, answer = _exchange(connection, head.encode() + data, deadline)
            return status, quick_json.loads(answer.decode())
        except (OSError, ValueError) as error:
            raise NoAnswerError(f"the daemon did not answer: {error}") from error
    finally:
        connection.close()


def _exchange(connection: _socket.socket, request: bytes, deadline: float) -> tuple[int, bytes]:
    connection.settimeout(_left(deadline))
    connection.sendall(request)
    received = io.BytesIO()

    def receive() -> None:
        connection.settimeout(_left(deadline))
        if not received.write(connection.recv(65536)):
            raise ConnectionError("the connection was closed")

    while b"\r\n\r\n" not in received.getvalue():
        receive()
    head = received.getvalue().partition(b"\r\n\r\n")[0].lower()
    length = int(head.partition(b"\r\ncontent-length:")[2].partition(b"\r\n")[0])
    while received.tell() < len(head) + 4 + length:
        receive()
    return int(head[9:12]), received.getvalue()[len(head) + 4 :]


def _left(deadline: float) -> float:
    if (left := deadline - time.monotonic()) <= 0:
        raise TimeoutError("timed out")
    return left
