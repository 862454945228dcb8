"""Tells whether a daemon would give the same results as an engine opened here."""

from __future__ import annotations

import os
import zlib
from pathlib import Path

from bethink.config import Config


def settings_digest(config: Config, model_cache: Path) -> str:
    """Where it listens has no bearing on results. The keys of endpoints have, and each process has its own."""
    tables = {name: table for name, table in vars(config).items() if name != "daemon"}
    keys = [os.environ.get(table.api_key_env) for table in (config.embedder, config.answer) if table.api_key_env]
    return f"{zlib.crc32(ascii((tables, keys, str(model_cache))).encode()):08x}"
