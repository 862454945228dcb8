"""Long opaque session ids by their prefixes: the short form that a header shows, and the way back from it."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable

from bethink.core.errors import InvalidRequestError
from bethink.core.trust import Sensitivity
from bethink.store.database import Transaction
from bethink.store.tables import sessions

_SHORTEST = 8
_MOST_LISTED = 10
_SUBAGENT = "/agent-"
_OPAQUE = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{16,}", re.IGNORECASE)


def shortened(db: Transaction, names: Collection[str], clearance: Sensitivity) -> dict[str, str]:
    """Each id, with its opaque parts cut to what tells it from the other sessions within the clearance."""
    long = [name for name in names if any(map(_OPAQUE.fullmatch, _parts(name)))]
    alike = _starting_alike(db, long)

    def distinct_start(part: str, rivals: Iterable[tuple[str, int]]) -> str:
        if not _OPAQUE.fullmatch(part):
            return part
        shared = ((_shared_length(part, other), session_id) for other, session_id in rivals if other != part)
        for length, session_id in sorted(shared, reverse=True):
            if length >= _SHORTEST and _is_visible(db, session_id, clearance):
                return part[: length + 1]
        return part[:_SHORTEST]

    short = {name: name for name in names}
    stored = [(*_parts(name), session_id) for session_id, _, name in alike]
    for name in long:
        main, agent = _parts(name)
        siblings = ((other, session_id) for parent, other, session_id in stored if parent == main)
        short[name] = distinct_start(main, ((other, session_id) for other, _, session_id in stored))
        short[name] += _SUBAGENT + distinct_start(agent, siblings) if agent else ""
    return short


def completed(db: Transaction, given: str, harness: str | None, clearance: Sensitivity = Sensitivity.SECRET) -> str:
    """The id that `given` is short for, or else `given` itself. A refusal lists only ids within the clearance."""
    alike = {
        session_id: name
        for session_id, its_harness, name in _starting_alike(db, [given])
        if harness in (None, its_harness)
    }
    if given in alike.values():
        return given
    # Hidden sessions count too: a caller that meant one must not come to act under another's label.
    meant = {
        session_id: name for session_id, name in alike.items() if all(map(_abbreviates, _parts(given), _parts(name)))
    }
    if len(set(meant.values())) < 2:
        return next(iter(meant.values()), given)
    seen = sorted({name for session_id, name in meant.items() if _is_visible(db, session_id, clearance)})
    listed = ", ".join(seen[:_MOST_LISTED] + ["…"] * (len(seen) > _MOST_LISTED))
    raise InvalidRequestError(f"the session id {given!r} is ambiguous: give more of it" + f" ({listed})" * bool(seen))


def _parts(name: str) -> tuple[str, str]:
    """A session's id, and the id of its subagent or nothing."""
    main, _, agent = name.partition(_SUBAGENT)
    return (main, agent) if agent else (name, "")


def _shared_length(one: str, other: str) -> int:
    differing = (at for at, (ours, theirs) in enumerate(zip(one, other, strict=False)) if ours != theirs)
    return next(differing, min(len(one), len(other)))


def _abbreviates(given: str, part: str) -> bool:
    return given == part or (len(given) >= _SHORTEST and part.startswith(given) and bool(_OPAQUE.fullmatch(part)))


def _starting_alike(db: Transaction, names: Iterable[str]) -> list[tuple[int, str, str]]:
    """By equality, since what lies within a range of names depends on PostgreSQL's collation."""
    sql = f"SELECT id, harness, name FROM sessions WHERE substr(name, 1, {_SHORTEST}) IN (*?)"
    return db.run_in(sql, list({name[:_SHORTEST] for name in names}))


def _is_visible(db: Transaction, session_id: int, clearance: Sensitivity) -> bool:
    """Whether any of its turns or notes is within the clearance. One that has none goes by its label."""
    if clearance is Sensitivity.SECRET:
        return True
    said = {"thread = ?": -session_id, "session_id = ? AND kind = 'note'": session_id}

    def has_said(most: Sensitivity) -> bool:
        sql = "SELECT 1 FROM passages WHERE {} AND class <= ? LIMIT 1"
        return any(db.run(sql.format(where), (key, int(most))) for where, key in said.items())

    return has_said(clearance) or (
        not has_said(Sensitivity.SECRET) and sessions.label(db, session_id).sensitivity <= clearance
    )
