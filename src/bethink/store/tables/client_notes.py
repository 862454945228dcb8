"""Which MCP client saved a note. One without hooks is a new session at each start, and only its name stays."""

from __future__ import annotations

from bethink.store.database import Transaction


def save(db: Transaction, client: str, note_id: str) -> None:
    db.run("DELETE FROM client_notes WHERE public_id = ?", (note_id,))
    if client:
        db.run("INSERT INTO client_notes VALUES (?, ?)", (client, note_id))


def of_client(db: Transaction, client: str) -> list[str]:
    return [note_id for (note_id,) in db.run("SELECT public_id FROM client_notes WHERE client = ?", (client,))]
