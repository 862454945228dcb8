"""How much of a workspace is not English, judged by a sample of its passages."""

from __future__ import annotations

from bethink.core.roles import TOOL_ROLES
from bethink.store.catalog import last_id
from bethink.store.database import Transaction

_SAMPLED = 200
_NEXT_PASSAGE = "SELECT id, role, body FROM passages JOIN texts ON hash = text_hash WHERE id > ? ORDER BY id LIMIT 1"


def foreign_share(db: Transaction) -> float:
    """Calls and what they printed do not count either way."""
    from bethink.languages.identifying import is_mostly_foreign

    texts, after = [], 0
    step = last_id(db, "passages") // _SAMPLED
    while found := list(db.run(_NEXT_PASSAGE, (after,))):
        ((row, role, text),) = found
        after = row + step
        if role not in TOOL_ROLES:
            texts.append(text)
    return sum(map(is_mostly_foreign, texts)) / (len(texts) or 1)
