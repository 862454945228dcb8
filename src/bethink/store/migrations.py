"""The steps from each format of the catalog to the next.

schema.sql is format 1 for ever. A new catalog is made from it and then takes every step, so a step is run on both
stores by every test, and a catalog of any past format can be made to receive an archive of that time.
"""

from __future__ import annotations

from collections.abc import Callable

from bethink.store.database import Database, Transaction

Step = Callable[[Database, Transaction], None]

# By the format that each leads to, from 2 without gaps. A step changes the schema through `Database.create`.
STEPS: dict[int, Step] = {}


def current_format() -> int:
    return max(STEPS, default=1)
