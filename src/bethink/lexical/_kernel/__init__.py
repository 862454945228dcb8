"""The hot loops: compiled if they were built, else their NumPy twins, which give the same results bit for bit."""

import os
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING or os.environ.get("BETHINK_KERNEL") == "numpy":
    from bethink.lexical._kernel import twin_scanning as scanning
    from bethink.lexical._kernel import twin_searching as searching
else:
    try:
        from bethink.lexical._kernel import scanning, searching
    except ImportError:
        from bethink.lexical._kernel import twin_scanning as scanning
        from bethink.lexical._kernel import twin_searching as searching

__all__ = ["kernel_name", "scanning", "searching"]


def kernel_name() -> Literal["compiled", "numpy"]:
    """Which kernel is in use. `BETHINK_KERNEL=numpy`, set before the import, forces the twin."""
    return "numpy" if searching.__name__.endswith("twin_searching") else "compiled"
