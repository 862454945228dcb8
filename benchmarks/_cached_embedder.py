"""Keeps vectors on disk by their exact text, so that a set is embedded once for any number of experiments."""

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
        with self._lock, closing(sqlite3.connect(self._path, timeout=60)) as db:
            db.execute("CREATE TABLE IF NOT EXISTS vectors (text TEXT PRIMARY KEY, vector BLOB)")

            def stored(text):
                return db.execute("SELECT vector FROM vectors WHERE text = ?", (text,)).fetchone()

            missing = [text for text in dict.fromkeys(texts) if not stored(text)]
            for start in range(0, len(missing), BATCH):
                batch = missing[start : start + BATCH]
                rows = zip(batch, map(bytes, self._embedder.embed_passages(batch)), strict=True)
                with db:
                    db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
            return np.array([np.frombuffer(stored(text)[0], np.float32) for text in texts])
