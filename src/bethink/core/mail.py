"""Mail is written by others, so it is untrusted wherever it lies."""

from __future__ import annotations

import os
import re

MAIL_SUFFIXES = (".eml", ".mbox")

_SENDER = re.compile(rb"\A(?:From [^\n]*\d\d:\d\d[^\n]*\n)?(?:[\w-]++:.*\n|[ \t].*\n)*?From:.*@", re.IGNORECASE)
_LONGEST_HEAD = 65_536


def is_mail(path: str) -> bool:
    return path.lower().endswith(MAIL_SUFFIXES)


def starts_as_mail(path: str) -> bool:
    """Thunderbird, Apple Mail and Maildir keep mail in files with no extension."""
    try:
        with open(path, "rb") as file:
            return bool(_SENDER.match(file.read(_LONGEST_HEAD)))
    except OSError:
        return False


def mail_beside(path: str) -> str:
    """The name for all the mail of one kind in a file's folder, such as `/inbox/*.eml`."""
    if not is_mail(path):
        return path
    return os.path.join(os.path.dirname(path), "*" + os.path.splitext(path)[1].lower())
