from contextlib import ExitStack, closing

import pytest

from bethink import Engine
from bethink.config import Config
from bethink.core.trust import Labels
from bethink.store.backends.sqlite import SqliteDatabase
from bethink.store.catalog import Catalog
from bethink.store.tables import passages, sessions
from support.logs import START


class Memory:
    """A workspace with no models, a folder for logs, and a look at every turn that is stored."""

    def __init__(self, folder, stack):
        self.logs = folder / "logs"
        self.logs.mkdir()
        self.workspace = folder / "workspace"
        self._stack = stack
        self.configure()
        self.catalog = stack.enter_context(closing(Catalog(SqliteDatabase(self.workspace / "catalog.db"))))

    def configure(self, **settings):
        config = Config.from_dict({"embedder": {"model": "none"}, **settings})
        self.engine = self._stack.enter_context(Engine.open(self.workspace, config=config))

    def add(self, path=None, **options):
        return self.engine.add(path or self.logs, **options)

    def turns(self):
        with self.catalog.read() as db:
            stored = passages.by_rows(db, passages.all_rows(db)).values()
        return sorted((each for each in stored if each.kind == "turn"), key=lambda t: (t.session_id, t.position))

    def said(self):
        return [(turn.role, turn.text) for turn in self.turns()]

    def untrusted(self):
        return {turn.text for turn in self.turns() if turn.labels.untrusted}

    def taint(self, harness, name, second):
        """As a hook would."""
        with self.catalog.write() as db:
            rise = sessions.StoredLabelChange(START + second, Labels(untrusted=True), "read a page")
            sessions.raise_label(db, sessions.find_or_create(db, harness, name).id, rise)

    def label(self, harness, name):
        with self.catalog.read() as db:
            return sessions.label(db, sessions.find(db, harness, name).id)


@pytest.fixture
def memory(tmp_path):
    with ExitStack() as stack:
        yield Memory(tmp_path, stack)
