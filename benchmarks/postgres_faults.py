"""The calls and checks of faults.py on PostgreSQL: killed clients, cut connections, restarts and promoted standbys.

It starts servers of its own on loopback (`make tools` installs them), and exits with 1 if anything was lost.
"""

import argparse
import contextlib
import logging
import multiprocessing
import random
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from _full_history import FullHistory
from _history import find, open_engine
from bethink import StorageError
from faults import CRASHED, PATIENCE, Kills, Trouble, in_a_fork, suffer, warm_up
from support.cutting_proxy import CuttingProxy
from support.postgres import Server, url_of

SETTINGS = ("fsync = off", "shared_buffers = 32MB")  # The system does not crash, so it keeps what it was given.
OTHER_MACHINES, NOTES_EACH = 2, 40
FORKING = multiprocessing.get_context("fork")


class Cuts(Trouble):
    """Half at any message, and half at a COMMIT. The server gets that message in two cases of three."""

    name = "cut connections"

    def __init__(self, chance, proxy):
        self._chance, self._proxy = chance, proxy
        self._messages = defaultdict(lambda: 60)

    def run(self, kind, call, history):
        at_commit, before = self._chance.random() < 0.5, self._proxy.messages
        skipping = self._chance.randrange(self._messages[kind] // (6 if at_commit else 1) + 1)
        self._proxy.cut(b"COMMIT" if at_commit else b"", skipping, delivered=self._chance.random() < 2 / 3)
        try:
            return in_a_fork(call.run, PATIENCE)
        finally:
            self._proxy.spare()
            self._messages[kind] = max(self._messages[kind], self._proxy.messages - before)


class UnderLoad(Trouble):
    """It fails during a call, while other machines write and recall notes through engines that stay open."""

    always_strikes = True
    spared = ("restore",)  # It takes back what the others have written since the backup, as it should.

    def __init__(self, chance, folder):
        self._chance, self._folder = chance, folder
        self.acknowledged = 0

    def run(self, kind, call, history):
        writers = [Writer(self._folder / f"machine {number}", history) for number in range(OTHER_MACHINES)]
        try:
            if not all(each.goes_on() for each in writers):
                return CRASHED + b": a machine cannot write"
            outcome = in_a_fork(call.run, PATIENCE, lambda: (time.sleep(self._chance.uniform(0, 0.3)), self.strike()))
            if not all(each.goes_on() for each in writers):
                return CRASHED + b": a machine did not find the server again"
            return outcome
        finally:
            self.acknowledged += sum(each.end() for each in writers)


class Writer:
    def __init__(self, workspace, history):
        self._notes = [history.new_note() for _ in range(NOTES_EACH)]
        self._done = FORKING.RawArray("b", NOTES_EACH)
        self._wanted, self._served = FORKING.RawValue("i", 0), FORKING.RawValue("i", 0)
        self._process = FORKING.Process(target=self._write, args=(workspace, history.config))
        self._process.start()

    def _write(self, workspace, config):
        with open_engine(workspace, config) as engine:
            for number, (work, _) in enumerate(self._notes):
                while number >= NOTES_EACH - 5 and self._wanted.value < 2:  # These are for after the failure.
                    time.sleep(0.01)
                wanted = self._wanted.value
                with contextlib.suppress(StorageError):
                    mark = work(engine)
                    self._done[number] = True
                    assert find(engine, mark), f"{mark} is not recalled where it was written"
                    self._served.value = wanted

    def goes_on(self):
        """Whether a note that is begun from now on gets written and recalled."""
        self._wanted.value += 1
        deadline = time.monotonic() + PATIENCE
        while self._served.value < self._wanted.value and self._process.is_alive() and time.monotonic() < deadline:
            time.sleep(0.01)
        return self._served.value == self._wanted.value and not self._process.exitcode

    def end(self):
        self._process.kill()
        self._process.join()
        return len([acknowledged() for (_, acknowledged), done in zip(self._notes, self._done, strict=True) if done])


class Restarts(UnderLoad):
    name = "restarts"

    def __init__(self, chance, folder, server):
        super().__init__(chance, folder)
        self._server = server

    def strike(self):
        self._server.stop(self._chance.choice(["fast", "immediate"]))
        self._server.start()


class Promotions(UnderLoad):
    """The primary crashes and its synchronous standby takes over. A new standby then gets the old address."""

    name = "promoted standbys"

    def __init__(self, chance, folder, servers, primary):
        super().__init__(chance, folder)
        self._servers, self.primary = servers, primary
        self.standby = servers.enter_context(Server(standby_of=primary))
        primary.query("ALTER SYSTEM SET synchronous_standby_names = '*'")
        primary.query("SELECT pg_reload_conf()")
        self.standby.query("ALTER SYSTEM SET synchronous_standby_names = '*'")
        self.standby.query("SELECT pg_reload_conf()")

    def strike(self):
        failed, self.primary = self.primary, self.standby
        failed.stop("immediate")
        self.primary.promote()
        self.standby = self._servers.enter_context(Server(standby_of=self.primary, port=failed.port))


def histories(url, server, chance):
    @contextlib.contextmanager
    def new_history(life):
        for (schema,) in server().query("SELECT nspname FROM pg_namespace WHERE nspname ~ '^bethink'"):
            server().query(f"DROP SCHEMA {schema} CASCADE")
        with tempfile.TemporaryDirectory() as folder:
            yield FullHistory(Path(folder, "workspace"), Path(folder, "files"), chance, url)

    return new_history


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"kills": 200, "cuts": 200, "restarts": 10, "promotions": 10}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--seed", type=int, default=0, help="of the calls; the moments also depend on the machine")
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    chance = random.Random(args.seed)
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as servers:
        server = servers.enter_context(Server(*SETTINGS))
        direct = histories(server.url, lambda: server, chance)
        if args.kills:  # Or they would all fall among the imports.
            with direct(0) as history:
                warm_up(history)
        problems = suffer(Kills(chance), args.kills, direct, chance)
        with CuttingProxy(server.port) as proxy:
            through = histories(url_of(proxy.port), lambda: server, chance)
            problems += suffer(Cuts(chance, proxy), args.cuts, through, chance)
        restarts = Restarts(chance, Path(scratch, "restarts"), server)
        problems += suffer(restarts, args.restarts, direct, chance)
        promotions = Promotions(chance, Path(scratch, "promotions"), servers, server)
        either = histories(url_of(server.port, promotions.standby.port), lambda: promotions.primary, chance)
        problems += suffer(promotions, args.promotions, either, chance)
        print(f"other machines had {restarts.acknowledged + promotions.acknowledged} notes acknowledged meanwhile")
    sys.exit("\n".join(problems) or 0)


if __name__ == "__main__":
    main()
