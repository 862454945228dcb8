"""The hot loops over vectors and word codes: compiled if they were built, else their NumPy twins."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING or os.environ.get("BETHINK_KERNEL") == "numpy":
    from bethink.store.scans import twin as loops
else:
    try:
        from bethink.store.scans import compiled as loops
    except ImportError:
        from bethink.store.scans import twin as loops

__all__ = ["loops"]
