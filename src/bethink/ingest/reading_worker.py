"""The process that `IsolatedReading` starts: it takes a reader and bytes on stdin, and answers on stdout."""

from __future__ import annotations

import contextlib
import os
import pickle
import queue
import sys
import threading
import traceback

from bethink.core.errors import UnreadableFileError
from bethink.ingest.isolation import OUT_OF_MEMORY, failure_reason, memory_cap
from bethink.readers import Document, Reader, ocr

_MEMORY_BYTES = 4_000_000_000


def serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not reach the answers
    _limit_resources()
    requests: queue.SimpleQueue[tuple[Reader, bytes]] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()

    def send(answer: object) -> None:
        pickle.dump(answer, answers, pickle.HIGHEST_PROTOCOL)
        answers.flush()

    ocr.page_listeners.append(lambda: send(None))
    while True:
        send(_answer(*requests.get()))


def _listen(requests: queue.SimpleQueue[tuple[Reader, bytes]]) -> None:
    """Stdin closes when the parent dies, however it dies, and that ends this process even in the middle of a file."""
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def _answer(reader: Reader, data: bytes) -> tuple[Document | None, str, str]:
    """The document; or else the reason, with a traceback for the log if the failure was not an expected one."""
    try:
        return reader.read(data), "", ""
    except UnreadableFileError as error:
        return None, str(error), ""
    except MemoryError:
        return None, OUT_OF_MEMORY, traceback.format_exc()
    except Exception as error:
        return None, failure_reason(reader, error), traceback.format_exc()


def _limit_resources() -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core dump would hold the owner's text
        cap = min(memory_cap() or _MEMORY_BYTES, _MEMORY_BYTES)
        with contextlib.suppress(ValueError, OSError):  # the system has no such limit
            resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
