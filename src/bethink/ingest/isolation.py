"""Runs the parsers that a damaged file can hang or crash in a process of their own."""

from __future__ import annotations

import contextlib
import logging
import pickle
import subprocess
import sys
import threading
from typing import Self

from bethink.core.errors import UnreadableFileError
from bethink.readers import Document, Reader
from bethink.readers.builtin import BuiltinReader
from bethink.readers.decoding import storable

__all__ = ["IsolatedReading"]

_log = logging.getLogger(__name__)

# The worker finds modules where this process does, and -P keeps the current folder, which may be anyone's, out.
_START_WORKER = "import sys; sys.path[:] = sys.argv[1:]; from bethink.ingest.reading_worker import serve; serve()"
# Any parser can take minutes or gigabytes over a file this large.
_FRAGILE_BYTES = 8_000_000

OUT_OF_MEMORY = "reading it takes too much memory: split the file"


def failure_reason(reader: Reader, error: Exception) -> str:
    summary = " ".join(f"{type(error).__name__}: {error}".split())[:200]
    return f"the {reader.type} reader failed ({storable(summary)}); the log has more"


def memory_cap() -> int:
    """The bytes that this process may use, or 0 if nothing limits them."""
    if sys.platform == "win32":
        return 0
    import resource

    caps = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return min((cap for cap in caps if cap != resource.RLIM_INFINITY), default=0)


class IsolatedReading:
    """Reads files one at a time. The worker starts when first needed, and again after a file has ended it."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._worker: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def read(self, reader: Reader, data: bytes) -> Document:
        """What `reader.read(data)` gives; a timeout, a crash or a lack of memory is an `UnreadableFileError`."""
        if not (isinstance(reader, BuiltinReader) and (reader.fragile or len(data) > _FRAGILE_BYTES)):
            return reader.read(data)
        reader.check_size(data)
        try:
            document, reason, traceback = self._ask_worker(reader, data)
        except BaseException:
            self.close()  # after Ctrl-C too, or its late answer would be taken for the next file's
            raise
        if traceback:
            _log.warning("the %s reader failed:\n%s", reader.type, traceback)
            self.close()
        if document is None:
            raise UnreadableFileError(reason)
        return document

    def close(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            worker.kill()
            with contextlib.suppress(OSError), worker:  # closes the pipes and waits
                pass

    def _ask_worker(self, reader: Reader, data: bytes) -> tuple[Document | None, str, str]:
        worker = self._running_worker()
        assert worker.stdin and worker.stdout
        timed_out = threading.Event()

        def give_up() -> None:
            timed_out.set()
            worker.kill()

        def started_timer() -> threading.Timer:
            timer = threading.Timer(min(self._seconds, threading.TIMEOUT_MAX), give_up)
            timer.daemon = True
            timer.start()
            return timer

        timer = started_timer()
        try:
            pickle.dump((reader, data), worker.stdin, pickle.HIGHEST_PROTOCOL)
            worker.stdin.flush()
            while (sent := pickle.load(worker.stdout)) is None:  # OCR has done a page, and the next has its own time
                timer.cancel()
                timer = started_timer()
            answer: tuple[Document | None, str, str] = sent
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            if timed_out.is_set():
                reason = f"reading it took over {self._seconds:g} seconds: raise limits.reader_seconds"
            else:
                reason = f"the {reader.type} reader crashed or ran out of memory; the file may be damaged"
            raise UnreadableFileError(reason) from error
        finally:
            timer.cancel()
            timer.join()
        if timed_out.is_set():
            self.close()
        return answer

    def _running_worker(self) -> subprocess.Popen[bytes]:
        if self._worker and self._worker.poll() is not None:
            self.close()
        if self._worker is None:
            self._worker = subprocess.Popen(
                [sys.executable, "-P", "-c", _START_WORKER, *filter(None, map(str, sys.path))],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,  # Ctrl-C is for the parent, which then ends the worker
            )
        return self._worker
