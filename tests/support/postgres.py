"""A PostgreSQL server of the tests' own, on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

_IN_CHECKOUT = Path(__file__).resolve().parents[2] / ".cache/tools/postgres/bin"

ON_THE_SERVER = "[index]\nlocal_vectors = 0\n"  # the settings of a machine that keeps no copy of the vectors


def programs():
    """The folder with PostgreSQL's server programs, or None."""
    found = shutil.which("initdb", path=os.pathsep.join([str(_IN_CHECKOUT), os.environ["PATH"]]))
    return found and Path(found).parent.resolve()


class Server:
    def __init__(self, *settings, standby_of=None, port=0):
        self._folder = Path(tempfile.mkdtemp(prefix="bethink-postgres-"))
        self._user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None  # It refuses to run as root.
        if self._user:
            shutil.chown(self._folder, self._user)
        with socket.create_server(("127.0.0.1", port)) as probe:
            self.port = probe.getsockname()[1]
        self.url = url_of(self.port)
        if standby_of:
            self._run("pg_basebackup", "--dbname", standby_of.url, "--write-recovery-conf", "--checkpoint=fast", "-N")
        else:
            self._run("initdb", "--no-sync", "--auth=trust", "--username=owner", "--encoding=UTF8", "--locale=C.UTF-8")
        listening = ["listen_addresses = '127.0.0.1'", f"port = {self.port}", "unix_socket_directories = ''"]
        with (self._folder / "data/postgresql.conf").open("a") as file:
            file.writelines(f"{line}\n" for line in (*listening, *settings))

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        if (self._folder / "data/postmaster.pid").exists():
            self.stop("immediate")
        shutil.rmtree(self._folder)

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log", self._folder / "log")

    def stop(self, mode="fast"):
        """`immediate` is a crash: the next start recovers from the write-ahead log."""
        self._run("pg_ctl", "stop", "--wait", f"--mode={mode}")

    def promote(self):
        self._run("pg_ctl", "promote", "--wait")

    def emptied(self):
        """The URL of a database in which bethink has stored nothing."""
        for (schema,) in self.query("SELECT nspname FROM pg_namespace WHERE nspname LIKE 'bethink%'"):  # spaces' too
            self.query(f"DROP SCHEMA {schema} CASCADE")
        return self.url

    def query(self, sql, url=None):
        import psycopg

        with psycopg.connect(url or self.url, autocommit=True) as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else None

    def _run(self, program, *arguments):
        command = [programs() / program, "--pgdata", self._folder / "data", *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL)


def url_of(*ports):
    return f"postgresql://owner@{','.join(f'127.0.0.1:{port}' for port in ports)}/postgres"


def use_store(workspace, url, settings=""):
    workspace.mkdir(parents=True, exist_ok=True)
    (workspace / "config.toml").write_text(f'store = "{url}"\n{settings}')
    return workspace
