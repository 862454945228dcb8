"""Mail is written by others, so it is untrusted wherever it lies."""

from __future__ import annotations

import os

MAIL_SUFFIXES = (".eml", ".mbox")


def is_mail(path: str) -> bool:
    return path.lower().endswith(MAIL_SUFFIXES)


def mail_beside(path: str) -> str:
    """The name for all the mail of one kind in a file's folder, such as `/inbox/*.eml`."""
    return os.path.join(os.path.dirname(path), "*" + os.path.splitext(path)[1].lower())
