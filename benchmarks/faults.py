"""Kills calls at random moments, and runs them on a disk that fills up. It exits with 1 if anything was lost.

Each call runs in a process that is forked from this warm one. The embedder is a bag of hashed words. A killed process
loses no write that the system has taken, so this says nothing of a power cut. It needs Linux or macOS.
"""

import argparse
import contextlib
import gc
import logging
import os
import random
import resource
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from collections import Counter, defaultdict
from pathlib import Path

from _full_history import FullHistory
from _history import History
from bethink import StorageError

RETURNED, REFUSED, CRASHED = b"returned", b"refused", b"crashed"
# Otherwise every call would start on a workspace that the checks have tidied.
SHARE_CHECKED = 0.15
FAULTS_IN_A_LIFE = 50  # of one workspace. Checks take longer as it grows.
PATIENCE = 120


def in_a_fork(run, seconds, meanwhile=lambda: None):
    """The outcome, or nothing if the time ran out first. The process is killed either way."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            run()
            os.write(writing, RETURNED)
        except StorageError:
            os.write(writing, REFUSED)
        except BaseException:
            os.write(writing, CRASHED + traceback.format_exc().encode())
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading, "rb") as pipe:
        try:
            meanwhile()
            select.select([pipe], [], [], seconds)
        finally:
            os.kill(child, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        return pipe.read() or (b"" if status == -signal.SIGKILL else CRASHED + b" with status %d" % status)


class Trouble:
    fault = REFUSED  # the outcome of a call that meets it
    always_strikes = False  # whether a call that returned has met it too
    spared = ()  # kinds of call


class Kills(Trouble):
    name, fault = "kills", b""

    def __init__(self, chance):
        self._chance = chance
        self._seconds = defaultdict(lambda: 0.05)
        self._timed = set()  # the kinds of which a call has returned

    def run(self, kind, call, history):
        """The moment is drawn from a span that follows the call's length, so that about a third of calls return."""
        outcome = in_a_fork(call.run, self._chance.uniform(0, self._seconds[kind]))
        if outcome:
            self._timed.add(kind)
        self._seconds[kind] *= 0.8 if outcome else 1.12 if kind in self._timed else 1.7
        return outcome


class FullDisk(Trouble):
    """A small file system, filled until a random few bytes are left."""

    name = "full disk (tmpfs)"

    def __init__(self, chance, folder):
        self._chance, self._filler = chance, folder / "filler"

    def run(self, kind, call, history):
        left = int(2 ** self._chance.uniform(12, 22))
        with self._filler.open("wb") as filler:
            os.posix_fallocate(filler.fileno(), 0, shutil.disk_usage(self._filler).free - left)
        try:
            return in_a_fork(call.run, PATIENCE)
        finally:
            self._filler.unlink()


class FileSizeLimit(Trouble):
    name = "full disk (RLIMIT_FSIZE)"

    def __init__(self, chance):
        self._chance = chance

    def run(self, kind, call, history):
        limit = int(2 ** self._chance.uniform(13, 21))
        return in_a_fork(lambda: (resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)), call.run()), PATIENCE)


@contextlib.contextmanager
def small_disk(folder, chance, *, may_mount):
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", folder]
    if not (may_mount and sys.platform == "linux") or subprocess.run(mount, capture_output=True).returncode:
        yield FileSizeLimit(chance)
        return
    try:
        yield FullDisk(chance, folder)
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def suffer(trouble, count, new_history, chance):
    """Make calls until `count` of them have met the fault. Gives the problems."""
    if not count:
        return []
    faults, returned, problems, started = Counter(), Counter(), [], time.monotonic()
    for life in range(-(-count // FAULTS_IN_A_LIFE)):
        with new_history(life) as history:
            until = min(count, (life + 1) * FAULTS_IN_A_LIFE)
            while faults.total() < until and not problems:
                kind = chance.choice(history.KINDS)
                if kind in trouble.spared or (call := history.next_call(kind)) is None:
                    continue
                outcome = trouble.run(kind, call, history)
                if outcome == RETURNED:
                    call.acknowledged()
                elif outcome != trouble.fault:
                    problems.append(outcome.decode() or "it hung")
                is_fault = outcome != RETURNED or trouble.always_strikes
                (faults if is_fault else returned)[kind] += 1
                history.discard_what_was_set_aside()
                if faults.total() == until or chance.random() < SHARE_CHECKED:
                    problems += history.problems()
            if problems := problems or list(history.differences()):
                break
    print(f"{trouble.name}: {faults.total()} faults and {returned.total()} calls that met none", end=", ")
    print(f"in {time.monotonic() - started:.0f} s; {len(problems)} problems")
    print("  " + ", ".join(f"{each} {faults[each]}+{returned[each]}" for each in sorted(faults + returned)), flush=True)
    return [f"after {kind}: {problem}" for problem in problems]


def histories(workspaces, chance):
    """Every fourth has only the calls whose outcome can be built afresh from files."""

    @contextlib.contextmanager
    def new_history(life):
        with tempfile.TemporaryDirectory(dir=workspaces) as folder, tempfile.TemporaryDirectory() as files:
            yield (History if life % 4 == 1 else FullHistory)(Path(folder, "workspace"), Path(files), chance)

    return new_history


def warm_up(history):
    for kind in (*history.KINDS, "forget"):
        if call := history.next_call(kind):
            call.run()
            call.acknowledged()
    gc.collect()  # No connection may cross a fork.
    gc.freeze()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=2000)
    parser.add_argument("--full", type=int, default=100, help="calls that the full disk is to refuse")
    parser.add_argument("--seed", type=int, default=0, help="of the calls; the moments also depend on the machine")
    parser.add_argument("--no-mount", action="store_true", help="limit the size of files, even if a tmpfs can be had")
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    chance = random.Random(args.seed)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        with histories(root, random.Random(0))(0) as history:
            warm_up(history)
        problems = suffer(Kills(chance), args.kills, histories(root, chance), chance)
        with small_disk(root / "disk", chance, may_mount=not args.no_mount) as trouble:
            problems += suffer(trouble, args.full, histories(root / "disk", chance), chance)
    sys.exit("\n".join(problems) or 0)


if __name__ == "__main__":
    main()
