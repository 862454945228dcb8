"""The lines of a set's files."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from bethink.core.errors import InvalidRequestError, NotFoundError


def numbered_lines(path: Path, layout: str) -> Iterator[tuple[int, str]]:
    """Those that are not blank. `layout` tells the owner what a set needs, should the file be missing."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield from ((number, line) for number, line in enumerate(file, 1) if line.strip())
    except OSError as error:
        raise NotFoundError(f"cannot read {path} ({error.strerror}): {layout}") from error
    except UnicodeDecodeError:
        raise InvalidRequestError(f"{path} is not UTF-8: save it as UTF-8") from None
