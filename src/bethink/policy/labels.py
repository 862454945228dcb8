"""From what a session has read to its label, and from that to the labels of what it says."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatch
from typing import NamedTuple

from bethink.core.mail import is_mail
from bethink.core.paths import folded, is_same_path
from bethink.core.roles import SESSION_ROLES
from bethink.core.trust import UNLABELLED, Labels, Sensitivity
from bethink.policy.effects import LONGEST_PATH, UNKNOWN, Effects
from bethink.workspace.paths import folders_above

UNTRUSTED = Labels(Sensitivity.PUBLIC, untrusted=True)

# Recalled text reaches a log as it is or inside JSON strings, where quotes, line ends and the dot may be escaped.
_DOT = r" (?:·|\\+u00[bB]7) "
_HEADER_START = r"(?:^|\\n|\"|>)[ \t]*\[\d+\] "
# An answer may draw on passages that it does not cite, and so shows no header of.
_ANSWER = r"\(This answer draws on "
_TAINTED_HIT = re.compile(
    rf'{_HEADER_START}memory-tainted{_DOT}|"untrusted\\*": ?true|{_ANSWER}untrusted ', re.MULTILINE
)
_HEADER = rf"{_HEADER_START}[a-z-]++{_DOT}"
# What follows another header is left to that one, so that no text is gone over twice.
_SECRET_HIT = re.compile(
    rf'{_HEADER}(?:(?!{_HEADER}(?!secret))[^\n]){{0,5000}}?{_DOT}secret(?=\r?$|[\\"<]|{_DOT}id )'
    rf'|"class\\*": ?\\*"secret|{_ANSWER}(?:untrusted and )?secret ',
    re.MULTILINE,
)


class LabelChange(NamedTuple):
    """Labels that a session takes on, and why, in words for the owner."""

    labels: Labels
    cause: str
    source: str = UNKNOWN


class Reach(NamedTuple):
    """Where a call can have read: at some real paths, and anywhere below some folders."""

    at: list[str]
    below: list[str]


def reach_of(effects: Effects) -> Reach:
    """It takes in every place for which `rises_from` gives a rise."""
    searched = [_real(path) for path in effects.searches]
    read = [_real(path) for path in effects.reads] + searched
    globbed = [os.path.dirname(path[: glob.start()]) for path in read if (glob := re.search(r"[*?\[]", path))]
    return Reach([each for path in read for each in (path, *folders_above(path))], searched + globbed)


def turn_labels(role: str, own: Labels, session: Labels) -> Labels:
    """The labels of a turn that its log marks `own`, spoken when its session had the label `session`."""
    if role in SESSION_ROLES:
        return own | session
    return own if role == "owner" else own | UNTRUSTED


def labels_in_recalled_text(text: str) -> Labels:
    """The strictest labels among the hits in something that bethink returned or injected."""
    untrusted = "trusted" in text or "memory-tainted" in text
    secret = "secret" in text and _SECRET_HIT.search(text)
    return Labels(
        Sensitivity.SECRET if secret else UNLABELLED.sensitivity, untrusted and bool(_TAINTED_HIT.search(text))
    )


def rises_from(effects: Effects, places: Mapping[str, Labels]) -> Iterator[LabelChange]:
    """What a call does to its session's label. `places` holds the labels of files and folders, by real path."""
    if effects.outside:
        for source in dict.fromkeys(effects.sources or [UNKNOWN]):
            yield LabelChange(UNTRUSTED, effects.outside, source)
    guarded = {place: labels for place, labels in places.items() if labels.is_restricted}
    for mail in dict.fromkeys(_real(path) for path in (*effects.reads, *effects.searches) if is_mail(path)):
        yield LabelChange(UNTRUSTED, f"read the mail in {mail}", f"file:{mail}")
    if not guarded:
        return
    searched = [_real(path) for path in effects.searches]
    read = [_real(path) for path in effects.reads] + searched
    # These may take in a folder's mail without naming it.
    open_ended = [os.path.join(os.path.dirname(path), "*") for path in read if path.endswith(("*", "?", "]"))]
    for place, labels in guarded.items():
        paths = open_ended if is_mail(place) and "*" in place else read
        if any(_holds(place, path) for path in paths) or any(_holds(folder, place) for folder in searched):
            yield LabelChange(labels if labels.is_secret else UNTRUSTED, f"read in {place}", f"file:{place}")


def _real(path: str) -> str:
    if len(path) > LONGEST_PATH:  # which would take quadratic time
        return path[:LONGEST_PATH]
    try:
        return os.path.realpath(path)
    except (ValueError, OSError):  # a word of a command line that no file system could name
        return path


def _holds(folder: str, path: str) -> bool:
    """`path` may be a shell's glob."""
    outer, inner = folder.rstrip(os.sep).split(os.sep), path.split(os.sep)
    spelled = []
    for name, glob in zip(outer, inner, strict=False):
        if folded(name) == folded(glob):
            spelled.append(glob)
        elif _matches(name, glob):
            spelled.append(name)
        else:
            return False
    return is_same_path(os.sep.join(outer), os.sep.join(spelled))


def _matches(name: str, glob: str) -> bool:
    # fnmatch takes quadratic time over brackets that never close, and those stand only for themselves.
    return glob.count("[", glob.rfind("]") + 1) <= name.count("[") and fnmatch(name, glob)
