"""What the catalog knows of one batch's turns: which are stored, and which the owner has forgotten."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count

from bethink.core.records import Passage, passage_id
from bethink.ingest.conversations.drafts import Draft
from bethink.ingest.conversations.steps import Repeat, Turn
from bethink.store.database import Transaction
from bethink.store.tables import passages, purges, sessions, turns


class StoredTurns:
    """`scope` is empty, unless the log is kept apart."""

    def __init__(self, db: Transaction, scope: str, drafts: Sequence[Draft]) -> None:
        self._db = db
        self._scope = scope
        self._stored: dict[str, Passage] = {}
        self._ids: dict[tuple[str, int], str] = {}
        self._keep_former_identities(drafts)
        batch = [(draft, turn) for draft in drafts for turn in draft.turns]
        # One id more than a turn has pieces tells whether it was once cut into more.
        ids = [self.id_of(turn.identity, index) for _, turn in batch for index in range(len(turn.pieces) + 1)]
        self._load(ids)
        self._forgotten: set[str] = set()
        if not passages.is_any_forgotten(db):
            return
        linked = (step for draft in drafts for step in draft.steps if isinstance(step, Turn | Repeat))
        # What the owner forgot does not come back in a stranger's copy either.
        identities = {identity for step in linked for identity in (step.identity, *step.origins)}
        marks = (mark for draft, turn in batch for mark in _marks(draft, turn))
        self._forgotten = passages.forgotten_among(db, list({*ids, *identities, *map(self.id_of, identities), *marks}))

    def id_of(self, identity: str, piece: int = 0) -> str:
        if not (self._scope or piece):
            return identity
        if (identity, piece) not in self._ids:
            self._ids[identity, piece] = passage_id(identity, self._scope, piece)
        return self._ids[identity, piece]

    def __contains__(self, piece_id: str) -> bool:
        return piece_id in self._stored

    def first_piece(self, turn: Turn) -> Passage | None:
        return self._stored.get(self.id_of(turn.identity))

    def fetch(self, piece_id: str) -> Passage | None:
        """Also one that is not of this batch."""
        if piece_id not in self._stored:
            self._load([piece_id])
        return self._stored.get(piece_id)

    def pieces(self, identity: str, looked_up: int) -> Iterator[Passage]:
        """The first `looked_up` ids are among the batch's."""
        for index in count():
            piece_id = self.id_of(identity, index)
            if not (piece := self._stored.get(piece_id) if index < looked_up else self.fetch(piece_id)):
                return
            yield piece

    def is_forgotten(self, draft: Draft, turn: Turn) -> bool:
        if not self._forgotten:
            return False
        ids = (self.id_of(turn.identity, index) for index in range(len(turn.pieces)))
        if not self._forgotten.isdisjoint([turn.identity, *ids]):
            return True
        if self.first_piece(turn) or self._forgotten.isdisjoint(_marks(draft, turn)):
            return False
        self.retire(turn.identity)  # for the turns that come from it, which know it by its identity alone
        return True

    def any_forgotten(self, identities: Iterable[str]) -> bool:
        return bool(self._forgotten) and any({each, self.id_of(each)} & self._forgotten for each in identities)

    def has_forgotten_author(self, draft: Draft, turn: Turn) -> bool:
        """A report repeats its subagent's own words. Forgetting any of those marks the subagent's title."""
        author = turn.author and sessions.find(self._db, draft.conversation.harness, turn.author, self._scope)
        return bool(author and passages.forgotten_among(self._db, [sessions.title_mark(author.id)]))

    def retire(self, identity: str) -> None:
        self._forgotten.add(self.id_of(identity))
        purges.retire(self._db, [self.id_of(identity)])

    def _keep_former_identities(self, drafts: Sequence[Draft]) -> None:
        """A turn that was stored or forgotten under another identity is given that one again, in its draft."""
        former = {t.identity: t.formerly for d in drafts for t in d.turns if t.formerly not in ("", t.identity)}
        if not former:
            return
        ids = list({*former.values(), *map(self.id_of, former.values())})
        known = {*passages.rows_by_id(self._db, ids), *passages.forgotten_among(self._db, ids)}
        former = {new: old for new, old in former.items() if known & {old, self.id_of(old)}}
        for draft in drafts:
            for at, step in enumerate(draft.steps):
                if isinstance(step, Turn | Repeat):
                    identity, *origins = (former.get(each, each) for each in (step.identity, *step.origins))
                    draft.steps[at] = replace(step, identity=identity, origins=(*origins,))

    def _load(self, ids: Sequence[str]) -> None:
        found = passages.by_rows(self._db, list(passages.rows_by_id(self._db, ids).values()))
        self._stored |= {passage.id: passage for passage in found.values()}


def _marks(draft: Draft, turn: Turn) -> Iterator[str]:
    for text in filter(None, (*turn.pieces[:1], turn.on_its_own)):
        yield turns.content_mark(draft.conversation.name, draft.time, text)
