"""The times in which a session was driven from an agent's shell, so that its prompts were that agent's words."""

from __future__ import annotations

from typing import NamedTuple

from bethink.store import changes
from bethink.store.database import Transaction
from bethink.store.tables import passage_taints
from bethink.store.tables.exposure import Exposure


class DrivenSpan(NamedTuple):
    after: float  # The log's clock is not the hook's, so it begins at the last turn that is known to be earlier.
    started_at: float
    ended_at: float | None

    def holds(self, time: float) -> bool:
        return self.after < time and (self.ended_at is None or time < self.ended_at)


def of_session(db: Transaction, session_id: int) -> list[DrivenSpan]:
    rows = db.run("SELECT after_time, started_at, ended_at FROM driven_spans WHERE session_id = ?", (session_id,))
    return [DrivenSpan(*row) for row in rows]


def begin(db: Transaction, session_id: int, time: float, *, is_resumed: bool) -> None:
    """Turns that were read before this was known change hands too."""
    end(db, session_id, time)
    sql = "SELECT max(created_at) FROM passages WHERE thread = ? AND role <> 'owner' AND created_at < ?"
    after = (db.value(sql, (-session_id, time)) if is_resumed else None) or -1e18
    db.run("INSERT INTO driven_spans VALUES (?, ?, ?, NULL)", (session_id, after, time))
    said = db.run("SELECT id, role FROM passages WHERE thread = ? AND created_at > ?", (-session_id, after))
    prompts = [row for row, role in said if role == "owner"]
    db.run_in("UPDATE passages SET role = 'assistant' WHERE id IN (*?)", prompts)
    changes.record(db, "updated", prompts)
    passage_taints.add(db, [row for row, _ in said], Exposure(db, session_id).by(time))


def end(db: Transaction, session_id: int, time: float) -> None:
    db.run("UPDATE driven_spans SET ended_at = ? WHERE session_id = ? AND ended_at IS NULL", (time, session_id))
