"""Follows taint from its sources through the sessions that it reached. A cycle with no source is clean."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterator

from bethink.core.errors import StorageError
from bethink.core.taint import UNKNOWN, session_in
from bethink.store.database import Transaction
from bethink.store.tables import memory_files, passage_taints
from bethink.store.tables.vouches import Cover


class TaintGraph:
    """What a vouch for a session, a note or a file cuts off is left out."""

    def __init__(self, db: Transaction, cover: Cover, group: Callable[[str], str | None]) -> None:
        """`group` gives the name under which a source is followed, or None to leave it out."""
        self._group = group
        self.since: defaultdict[int, dict[str, float]] = defaultdict(dict)  # when each name first reached a session
        readers: defaultdict[int, list[tuple[float, int, float]]] = defaultdict(list)
        waiting: list[tuple[int, str, float]] = []
        for session_id, time, source, via, vouch in db.run(
            "SELECT session_id, risen_at, source, via, vouch FROM session_rises WHERE source IS NOT NULL"
        ):
            if cover.covers(via) or vouch in cover.names:
                continue
            if read := session_in(source):
                readers[read[0]].append((read[1], session_id, time))
            elif (name := group(source)) is not None:
                waiting.append((session_id, name, time))
        while waiting:
            session_id, name, time = waiting.pop()
            if time < (known := self.since[session_id].get(name, math.inf)):
                self.since[session_id][name] = time
                waiting += [
                    (reader, name, when) for until, reader, when in readers[session_id] if time <= until < known
                ]

    def behind(self, source: str) -> Iterator[str]:
        """The names that a source stands for."""
        if session := session_in(source):
            yield from (name for name, time in self.since[session[0]].items() if time <= session[1])
        elif (name := self._group(source)) is not None:
            yield name


def tainted_sessions(db: Transaction) -> set[int]:
    return {found for (found,) in db.run("SELECT DISTINCT session_id FROM session_rises WHERE untrusted = 1")}


def settle(db: Transaction) -> list[passage_taints.Labelled]:
    """Bring every label in line with the vouches. Gives the passages whose own labels changed, as they were."""
    if db.damaged("session_rises", "session_id") or db.damaged("passage_taints", "public_id"):
        raise StorageError("the catalog's record of what sessions have read is damaged: run `bethink doctor`")
    cover = Cover(db)
    graph = TaintGraph(db, cover, lambda source: None if cover.covers(source) else UNKNOWN)
    wrong = []
    for *key, via, vouch, untrusted in db.run(
        "SELECT session_id, risen_at, source, via, vouch, untrusted FROM session_rises WHERE source IS NOT NULL"
    ):
        taints = not (cover.covers(via) or vouch in cover.names) and bool(list(graph.behind(key[2])))
        if taints != bool(untrusted):
            wrong.append((int(taints), *key, via, vouch))
    db.run_many(
        "UPDATE session_rises SET untrusted = ? "
        "WHERE session_id = ? AND risen_at = ? AND source = ? AND via = ? AND vouch = ?",
        wrong,
    )
    # An entry is never untrusted: it leaves identity instead.
    labelled = {each.row: each for each in passage_taints.with_sources(db) if each.kind != "identity"}
    changed = [labelled[row] for row in passage_taints.assign(db, [(each, each.taint) for each in labelled.values()])]
    if any(each.via for each in changed):
        memory_files.revise(db, memory_files.NOTES)
    return changed
