"""A writer waits for a holder of the lock that works, and not for one that is stopped."""

import signal
import subprocess
import threading
import time

import pytest

from bethink import Engine, StorageError
from bethink.store.backends import patience, sqlite
from support.folders import start_python

HOLD = """
import sys, time
from bethink import Engine
with Engine.open(sys.argv[1])._catalog.write():
    print("holding", flush=True)
    time.sleep(600)
"""


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(patience, "SILENT_SECONDS", 0.7)
    monkeypatch.setattr(patience, "_PULSE_SECONDS", 0.05)
    monkeypatch.setattr(sqlite, "_TRY_MS", 100)


@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="platform: no process can be stopped")
def test_behind_a_stopped_writer_a_session_gets_an_error_and_no_text(engine, impatient):
    engine.note("A heron.")
    with start_python(HOLD, engine.workspace, stdout=subprocess.PIPE) as holder:
        try:
            assert holder.stdout.readline().strip() == "holding"
            holder.send_signal(signal.SIGSTOP)
            with pytest.raises(StorageError, match="holds its write lock is stopped"):
                engine.session("new").recall("heron")
            assert engine.recall("heron").results
        finally:
            holder.kill()
    assert engine.session("new").recall("heron").results


def test_a_long_write_is_waited_for(engine, embedder, impatient):
    holding = threading.Event()

    def write_slowly():
        with Engine.open(engine.workspace, embedder=embedder) as other, other._catalog.write():
            holding.set()
            time.sleep(2.2 if other._catalog.machine else 1.2)

    (slow := threading.Thread(target=write_slowly)).start()
    holding.wait()
    saved = engine.note("A heron.")
    slow.join()
    assert engine.show(saved.id).hit.content == "A heron."
