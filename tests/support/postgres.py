"""A PostgreSQL server of the tests' own, on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

_IN_CHECKOUT = Path(__file__).resolve().parents[2] / ".cache/tools/postgres/bin"


def programs():
    """The folder with PostgreSQL's server programs, or None."""
    found = shutil.which("initdb", path=os.pathsep.join([str(_IN_CHECKOUT), os.environ["PATH"]]))
    return found and Path(found).parent.resolve()


class Server:
    def __init__(self, *settings):
        self._folder = Path(tempfile.mkdtemp(prefix="bethink-postgres-"))
        self._user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None  # It refuses to run as root.
        if self._user:
            shutil.chown(self._folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        self.url = f"postgresql://owner@127.0.0.1:{self._port}/postgres"
        self._run("initdb", "--no-sync", "--auth=trust", "--username=owner", "--encoding=UTF8", "--locale=C.UTF-8")
        listening = ["listen_addresses = '127.0.0.1'", f"port = {self._port}", "unix_socket_directories = ''"]
        with (self._folder / "data/postgresql.conf").open("a") as file:
            file.write("\n".join([*listening, *settings]))

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log", self._folder / "log")

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=fast")

    def emptied(self):
        """The URL of a database in which bethink has stored nothing."""
        self.query("DROP SCHEMA IF EXISTS bethink CASCADE")
        return self.url

    def query(self, sql):
        import psycopg

        with psycopg.connect(self.url, autocommit=True) as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else None

    def _run(self, program, *arguments):
        command = [programs() / program, "--pgdata", self._folder / "data", *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL)


def use_store(workspace, url):
    workspace.mkdir(parents=True, exist_ok=True)
    (workspace / "config.toml").write_text(f'store = "{url}"\n')
    return workspace
