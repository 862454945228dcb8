"""A loopback proxy that cuts a connection at a chosen message of the client's."""

import contextlib
import select
import socket
import threading


class CuttingProxy:
    def __init__(self, port):
        self._target = port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.cuts = self.messages = 0
        self.spare()

    def cut(self, holding=b"", skipping=0, *, delivered=True):
        """Cut once, at a message that holds these bytes. If it is delivered, only the server's answer is lost."""
        self._plan = [holding, skipping, delivered]

    def spare(self):
        self._plan = None

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *exception):
        _hang_up(self._listener)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._relay, args=self._listener.accept()[:1], daemon=True).start()

    def _relay(self, client):
        with contextlib.suppress(OSError), contextlib.ExitStack() as ends:
            ends.callback(_hang_up, client)
            ends.callback(_hang_up, server := socket.create_connection(("127.0.0.1", self._target)))
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := (source := select.select([client, server], [], [])[0][0]).recv(1 << 16):
                if source is client and (plan := self._due(data)):
                    if plan[2]:
                        server.sendall(data)
                        select.select([server], [], [], 1)
                    return
                (server if source is client else client).sendall(data)

    def _due(self, data):
        self.messages += 1
        if (plan := self._plan) is None or plan[0] not in data:
            return None
        plan[1] -= 1
        if plan[1] >= 0:
            return None
        self._plan, self.cuts = None, self.cuts + 1
        return plan


def _hang_up(end):
    """Closing alone would not do while a forked process holds a copy."""
    with contextlib.suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)
    end.close()
