"""The name by which other memories know this one."""

from __future__ import annotations

import os
import re
import socket
from pathlib import Path

from bethink.core.records import passage_id
from bethink.store.catalog import set_setting, setting
from bethink.store.database import Transaction
from bethink.store.tables.sources import NO_MACHINE


def own_origin(db: Transaction, root: Path, machine: str) -> str:
    """It is made at its first use. A copy of a workspace goes its own way, and so gets another."""
    place = machine or (str(root), root.stat().st_ino)
    key = f"origin of {passage_id(place)}"
    if (origin := setting(db, key)) is None:
        host = re.sub("[^a-z0-9]+", "-", socket.gethostname().partition(".")[0].lower())[:30].strip("-")
        set_setting(db, key, origin := f"{host or 'memory'}-{os.urandom(4).hex()}")
    return origin


def of_machine(db: Transaction, machine: str, own: str, own_machine: str) -> str:
    """For the files of a machine that uses this catalog, which may be a shared one."""
    if machine in (own_machine, NO_MACHINE):
        return own
    return setting(db, f"origin of {passage_id(machine)}") or f"{own}.{passage_id(machine)[:6]}"
