"""Keeps vectors on disk by their exact text, so that a set is embedded once for any number of experiments."""

import pickle
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import numpy as np

BATCH = 256


class CachedEmbedder:
    """Wraps an embedder: `Engine.open(workspace, embedder=CachedEmbedder(embedder, folder))`."""

    def __init__(self, embedder, folder):
        self._embedder = embedder
        Path(folder).mkdir(parents=True, exist_ok=True)
        self._path = Path(folder, f"{embedder.fingerprint}.db")
        self._lock = threading.Lock()

    def __getattr__(self, name):
        return getattr(self._embedder, name)

    def embed_passages(self, texts):
        return np.array(self._cached("vectors", self._embedder.embed_passages, texts))

    def read_passages(self, texts):
        def read(batch):
            # Only their signs are used.
            return [
                each._replace(states=np.sign(each.states).astype(np.int8))
                for each in self._embedder.read_passages(batch)
            ]

        return self._cached("readings", read, texts)

    def _cached(self, table, make, texts):
        with self._lock, closing(sqlite3.connect(self._path, timeout=60)) as db:
            db.execute(f"CREATE TABLE IF NOT EXISTS pickled_{table} (text TEXT PRIMARY KEY, made BLOB)")

            def stored(text):
                return db.execute(f"SELECT made FROM pickled_{table} WHERE text = ?", (text,)).fetchone()

            missing = [text for text in dict.fromkeys(texts) if not stored(text)]
            for start in range(0, len(missing), BATCH):
                batch = missing[start : start + BATCH]
                rows = zip(batch, map(pickle.dumps, make(batch)), strict=True)
                with db:
                    db.executemany(f"INSERT OR IGNORE INTO pickled_{table} VALUES (?, ?)", rows)
            return [pickle.loads(stored(text)[0]) for text in texts]
