"""Earlier sessions as one caller may be told of them. Every quote passes `Past.may_quote`."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from bethink.api.render import one_line
from bethink.briefing import gist
from bethink.core.lazy import lazy_property
from bethink.core.projects import Project
from bethink.core.records import Passage, to_datetime
from bethink.core.trust import Labels, Sensitivity, strictest
from bethink.memory.obsolete import Obsolete
from bethink.store.database import Transaction
from bethink.store.tables import imported, marks, passages, past_work, remembered, session_prefixes, sessions
from bethink.store.tables.past_work import Change, LastSeen
from bethink.store.tables.sessions import SessionRow

_REASON_CHARACTERS = 160


@dataclass
class Said:
    """One turn, whole."""

    pieces: list[Passage]
    is_current: bool  # not marked or muted by the owner, nor a note that was superseded or retired

    @property
    def first(self) -> Passage:
        return self.pieces[0]

    @property
    def text(self) -> str:
        """Pieces of a long paragraph overlap."""
        text = self.first.text
        for piece in self.pieces[1:]:
            shared = text.rfind(piece.text[:30], -len(piece.text))
            overlaps = shared >= 0 and piece.text.startswith(text[shared:])
            text = text[:shared] + piece.text if overlaps else f"{text}\n{piece.text}"
        return text


def ids_of(turns: Iterable[Said]) -> tuple[str, ...]:
    """A turn goes by its first piece, which is the one that is sure to have been shown."""
    return tuple(dict.fromkeys(said.first.id for said in turns))


def labels_of(turns: Iterable[Said]) -> Labels:
    return strictest((piece.labels for said in turns for piece in said.pieces), at_least=Labels())


@dataclass
class Exchange:
    """What the owner asked, and what the assistant said up to the next request."""

    request: Said | None
    replies: list[Said] = field(default_factory=list)


class Past:
    """Serves one call, in one snapshot."""

    def __init__(
        self,
        db: Transaction,
        project: Project,
        clearance: Sensitivity,
        *,
        as_history: bool = False,
        muted: Container[str] = (),
    ) -> None:
        """Only history may tell again what a note said before it was corrected."""
        self._as_history = as_history
        self._muted = muted
        self._names: dict[int | None, str] = {}  # of sessions
        self.db = db
        self.project = project
        self.clearance = clearance

    def may_quote(self, said: Said | None) -> bool:
        if said is None or not said.is_current:
            return False
        labels = strictest(piece.labels for piece in said.pieces)
        is_corrected = said.first.kind == "turn" and self.is_corrected(said.text, said.first.session_id)
        if said.first.role == "owner" and remembered.is_taken_back(self.db, said.first.session_id or 0, said.text):
            return False
        return not (labels.untrusted or is_corrected) and labels.sensitivity <= self.clearance

    def is_corrected(self, text: str, session_id: int | None) -> bool:
        if self._as_history:
            return False
        if session_id is not None and session_id not in self._names:
            self._names[session_id] = self.session(session_id).row.name
        return self._obsolete.is_repeated_by(text, self._names.get(session_id))

    @lazy_property
    def _obsolete(self) -> Obsolete:
        return Obsolete(self.db, self.project, self.clearance)

    def is_withheld(self, said: Said) -> bool:
        """Whether it gets a handle."""
        return said.is_current and any(piece.labels.untrusted for piece in said.pieces)

    def latest_sessions(self) -> Iterator[LastSeen]:
        """Of the project."""
        for seen in past_work.latest_sessions(self.db, self.clearance):
            if any(each and self.project.has_turn(each) for each in (seen.project, seen.first_project)):
                yield seen

    def session(self, session_id: int) -> PastSession:
        return PastSession(self, sessions.by_ids(self.db, [session_id])[session_id])

    def turns(self, rows: Sequence[int]) -> list[Said]:
        """`rows` are of one session, in order."""
        found, turns = passages.by_rows(self.db, rows), list[Said]()
        marked = marks.of_rows(self.db, rows)
        for piece in (found[row] for row in rows):
            if turns and turns[-1].first.record == piece.record:
                turns[-1].pieces.append(piece)
            else:
                is_current = piece.status == "current" and piece.row not in marked and piece.id not in self._muted
                turns.append(Said([piece], is_current))
        return turns


class PastSession:
    def __init__(self, past: Past, row: SessionRow) -> None:
        self.row = row
        self._past = past

    def in_roles(self, *roles: str) -> list[Said]:
        return self._past.turns(past_work.rows_in_roles(self._past.db, self.row.id, roles, self._past.clearance))

    @lazy_property
    def exchanges(self) -> list[Exchange]:
        exchanges: list[Exchange] = []
        for said in self.in_roles("owner", "assistant"):
            if said.first.role == "owner":
                exchanges.append(Exchange(said))
            elif exchanges:
                exchanges[-1].replies.append(said)
            else:
                exchanges.append(Exchange(None, [said]))
        return exchanges

    @lazy_property
    def requests(self) -> list[Said]:
        """Those that may be quoted."""
        return [each.request for each in self.exchanges if each.request and self._past.may_quote(each.request)]

    @lazy_property
    def changes(self) -> list[Change]:
        return past_work.changes_by_session(self._past.db, self.row.id, self._past.clearance)

    @lazy_property
    def branch(self) -> str:
        """Where it ended. The name is for comparing: see `branch_witness`."""
        return past_work.last_branch(self._past.db, self.row.id, self._past.clearance)

    @property
    def branch_witness(self) -> Said | None:
        """The first turn on its branch, if that may be quoted. Otherwise the name may be an outsider's words."""
        row = past_work.first_on_branch(self._past.db, self.branch) if self.branch else None
        return next(filter(self._past.may_quote, self._past.turns([row] if row else [])), None)

    @property
    def trusted_title(self) -> str:
        """A harness writes it from all that the session has read, at a time that its log does not tell."""
        label = sessions.label(self._past.db, self.row.id)
        turns = (said for each in self.exchanges for said in (each.request, *each.replies) if said)
        has_read_outside = any(rise.is_reading for rise in sessions.rises(self._past.db, self.row.id))
        is_clean = not (label.untrusted or has_read_outside) and label.sensitivity <= Sensitivity.PRIVATE
        is_clean = is_clean and not self._past.is_corrected(self.row.title, self.row.id)
        return self.row.title if is_clean and all(map(self._past.may_quote, turns)) else ""

    @property
    def was_cut_short(self) -> bool:
        """Whether a call came after its last reply."""
        spoken = [said for each in self.exchanges[-1:] for said in (each.request, *each.replies) if said]
        last_call = past_work.last_call_position(self._past.db, self.row.id, self._past.clearance)
        return bool(spoken) and last_call > spoken[-1].first.position

    @lazy_property
    def short_name(self) -> str:
        short = session_prefixes.shortened(self._past.db, [self.row.name], self._past.clearance)[self.row.name]
        return re.sub(r"[^\w.:/@+=-]", "_", short)[:60]

    def heading(self, time: float, *more: str) -> str:
        mark = marks.of_session(self._past.db, self.row.id)
        verdict = mark and f"marked {mark.status}: {gist.cut(one_line(mark.reason), _REASON_CHARACTERS)}"
        elsewhere = (origin := imported.origin_of_session(self._past.db, self.row.id)) and f"imported from {origin}"
        facts = (self.row.harness, f"{to_datetime(time):%Y-%m-%d %H:%M} UTC", *more, elsewhere, verdict)
        return f"Session {self.short_name} ({', '.join(filter(None, facts))})"
