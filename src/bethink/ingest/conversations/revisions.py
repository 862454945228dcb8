"""Messages whose words a log replaces with later ones."""

from __future__ import annotations

from collections.abc import Sequence

from bethink.ingest.conversations.drafts import Draft
from bethink.ingest.conversations.steps import Turn
from bethink.ingest.conversations.stored_turns import StoredTurns


class Revisions:
    """Those of one batch. A message keeps the place of its first version, and has the words of its last."""

    def __init__(self, drafts: Sequence[Draft]) -> None:
        self._latest = {turn.identity: turn for draft in drafts for turn in draft.turns if turn.is_revisable}
        self._words: dict[str, list[str]] = {}

    def latest(self, turn: Turn) -> Turn:
        return self._latest.get(turn.identity, turn)

    def changes(self, turn: Turn, stored: StoredTurns) -> bool:
        """Whether this version differs from the one before it, which for the batch's first is the stored one."""
        if not turn.is_revisable:
            return False
        before = self._words.get(turn.identity)
        if before is None:
            before = [piece.text for piece in stored.pieces(turn.identity, len(turn.pieces) + 1)]
        self._words[turn.identity] = turn.pieces
        return before not in ([], turn.pieces)
