"""Takes in conversations and their marks. A turn is stored once, at its place in its session."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from bethink import policy
from bethink.config import ConversationsConfig
from bethink.core.checkouts import FilePlace
from bethink.core.records import Passage
from bethink.core.redaction import redact
from bethink.core.roles import ROLES
from bethink.core.taint import Taint
from bethink.core.trust import UNLABELLED, Labels
from bethink.exchange import lines, naming
from bethink.exchange.jsonl import BadLineError
from bethink.exchange.merge_files import FileMerge
from bethink.exchange.merge_state import MergeState
from bethink.ingest.conversations.projects import matches_folder
from bethink.store.tables import driven_spans, exchange, marks, mutes, passage_taints, passages, turns
from bethink.store.tables.sessions import SessionRow
from bethink.store.tables.turn_facts import Ending, Facts
from bethink.store.tables.vouches import Cover

_BATCH = 500
_PAST_ALL_POSITIONS = 2**30


class Logs:
    """A log gets a row when the first of its turns comes in."""

    def __init__(self, files: FileMerge) -> None:
        self._files = files
        self._lines: dict[int | None, lines.Log] = {}
        self._rows: dict[int | None, int] = {}
        self.removed_here: set[int | None] = set()

    def turns_among(self, content: Iterable[lines.Line]) -> Iterator[lines.Turn]:
        for line in content:
            if isinstance(line, lines.Log):
                self._files.require_collections(line)
                self._lines[line.number] = line
                self.removed_here |= {line.number} if self._files.is_removed_here(line) else set()
            elif isinstance(line, lines.Turn):
                if line.log is None:
                    path, labels = f"{line.session.harness}:{line.session.id}", naming.label_keys(UNLABELLED)
                    self._lines[None] = lines.Log(number=0, path=path, format=line.session.harness, **labels)
                    self._rows.pop(None, None)
                elif line.log not in self._lines:
                    raise BadLineError(f"no earlier line describes log {line.log}")
                yield line

    def floor(self, turn: lines.Turn) -> Labels:
        return self._lines[turn.log].labels

    def row(self, turn: lines.Turn) -> int:
        if turn.log not in self._rows:
            self._rows[turn.log] = self._files.save(self._lines[turn.log], "log").id
        return self._rows[turn.log]


def merge_turns(
    state: MergeState, files: FileMerge, config: ConversationsConfig, content: Iterable[lines.Line]
) -> None:
    logs = Logs(files)
    for name, its_turns in groupby(logs.turns_among(content), lambda turn: turn.session):
        if (session := state.numbers.session(name)).id not in state.emptied_sessions:
            _Conversation(state, logs, config, session).merge(its_turns)


class _Conversation:
    def __init__(self, state: MergeState, logs: Logs, config: ConversationsConfig, session: SessionRow) -> None:
        self._state = state
        self._db = state.db
        self._logs = logs
        self._config = config
        self._session = session
        self._driven = driven_spans.of_session(self._db, session.id)
        self._cover = Cover(self._db)
        self._stored: dict[str, Sequence[int]] = {}  # the rows of each turn, by the ids of its pieces
        self._records: dict[str, int] = {}
        self._times: list[tuple[float, int]] = []  # with the record of the turn
        for record, group in groupby(exchange.pieces_of_session(self._db, session.id), lambda piece: piece[2]):
            ids, rows, _, times = zip(*group, strict=True)
            self._stored |= dict.fromkeys(ids, rows)
            self._records |= dict.fromkeys(ids, record)
            self._times.append((times[0], record))
        self._times.sort()
        self._position, self._record = turns.next_place(self._db, session.id)
        self._last_stored = self._record - 1
        self._after = -1  # the record that the next turn must follow
        self._inserted: set[str] = set()  # the turns that were put between others
        self._new: dict[str, tuple[Passage, Taint]] = {}
        self._met: dict[int, tuple[Taint, Labels]] = {}  # by the rows of stored turns
        self._facts: dict[str, tuple[Facts, Ending]] = {}

    def merge(self, its_turns: Iterable[lines.Turn]) -> None:
        for turn in its_turns:
            self._merge_turn(turn)
            if len(self._new) + len(self._met) >= _BATCH:
                self._flush()
        self._flush()
        self._state.added["session"] += not self._stored and self._position > 0
        if self._inserted:
            turns.close_gaps(self._db, self._session.id, self._inserted)

    def _merge_turn(self, turn: lines.Turn) -> None:
        if turn.role == "owner" and any(span.holds(turn.time) for span in self._driven):
            turn = turn.model_copy(update={"role": "assistant"})
        if rows := self._rows_of(turn):
            self._met |= dict.fromkeys(rows, (self._taint(turn), self._logs.floor(turn)))
            self._after = max(self._after, self._records.get(turn.id, -1))
            if turn.role == "assistant" and self._driven:
                exchange.disown(self._db, rows)
        elif self._is_wanted(turn):
            self._add(turn)
        if turn.facts:
            self._facts[turn.id] = _facts(turn.facts)

    def _rows_of(self, turn: lines.Turn) -> Sequence[int]:
        """A fork's turn may be stored as another session's."""
        if turn.id in self._stored:
            return self._stored[turn.id]
        ids = [turn.id, *(piece.id for piece in turn.continued)]
        if len(set(ids)) < len(ids) or not self._new.keys().isdisjoint(ids):
            raise BadLineError("one of its ids is used twice")
        if self._session.scope:
            texts = (turn.text, *(piece.text for piece in turn.continued))
            ids += filter(None, (exchange.said_apart(self._db, self._session, turn.time, text) for text in texts))
        return list(passages.rows_by_id(self._db, ids).values())

    def _is_wanted(self, turn: lines.Turn) -> bool:
        ids = {turns.content_mark(self._session.name, turn.time, turn.text), turn.id, *(p.id for p in turn.continued)}
        is_excluded = bool(turn.project) and matches_folder(turn.project or "", self._config.exclude_projects)
        is_left_out = is_excluded or (turn.role == "output" and not self._config.outputs)
        return (
            self._state.past.forgotten.isdisjoint(ids) and not is_left_out and turn.log not in self._logs.removed_here
        )

    def _taint(self, turn: lines.Turn) -> Taint:
        """With what the session is known here to have read, which the other side may not have known."""
        taint = self._state.numbers.taint(turn, self._logs.floor(turn))
        taint |= Taint.of(policy.turn_labels(turn.role, UNLABELLED, UNLABELLED))
        if ROLES[turn.role].by_session:
            taint |= self._state.numbers.exposure(self._session.id).before(turn.time)
        return taint

    def _place(self, turn: lines.Turn) -> tuple[int, int]:
        """Its position and record. Where both sides went on from one turn, time orders what they added."""
        earlier = bisect_left(self._times, (turn.time, -1))
        self._after = max(self._after, self._times[earlier - 1][1] if earlier else -1)
        if self._after < self._last_stored:
            self._inserted.add(turn.id)
            self._position += 1 + len(turn.continued)
            return _PAST_ALL_POSITIONS + self._position - 1 - len(turn.continued), self._after
        position, record = self._position, max(self._record, turn.record)
        self._position, self._record = position + 1 + len(turn.continued), record + 1
        return position, record

    def _add(self, turn: lines.Turn) -> None:
        taint, (position, record) = self._taint(turn), self._place(turn)
        for index, piece in enumerate((lines.Piece(id=turn.id, text=turn.text), *turn.continued)):
            passage = Passage(
                *(piece.id, "turn", self._session.harness, redact(piece.text), turn.time, self._cover.labels(taint)),
                position=position + index,
                embed=ROLES[turn.role].embeds(index),
                location=naming.location_of(turn.place),
                project=naming.redacted_place(turn.project),
                who=turn.speaker and redact(turn.speaker),
                tags=tuple(map(redact, turn.tags)),
                role=turn.role,
                epoch=turn.epoch,
                record=record,
                ref=turn.ref,
                source_id=self._logs.row(turn),
                session_id=self._session.id,
            )
            self._new[piece.id] = passage, taint
        self._state.added["turn"] += 1

    def _flush(self) -> None:
        passages.insert(self._db, [passage for passage, _ in self._new.values()])
        passage_taints.save(self._db, {each: taint.sources for each, (_, taint) in self._new.items()})
        risen = naming.tighten(self._db, self._met)
        self._state.tightened += len({each.record for each in passages.by_rows(self._db, risen).values()})
        rows = passages.rows_by_id(self._db, list(self._facts))
        exchange.add_facts(self._db, {row: self._facts[turn_id] for turn_id, row in rows.items()})
        self._new, self._met, self._facts = {}, {}, {}


def _facts(line: lines.Facts) -> tuple[Facts, Ending]:
    files = tuple(FilePlace(**dict(each)) for each in line.files if redact(each.path) == each.path)
    return Facts(line.branch, line.action, files), Ending(line.outcome, [int(each, 16) for each in line.failures])


def merge_marks(state: MergeState, content: Iterable[lines.Line]) -> None:
    """The owner's later decision stands."""
    known, muted = exchange.mark_states(state.db), mutes.decisions(state.db)
    for line in content:
        if isinstance(line, lines.Mute):
            if line.id not in state.past.forgotten and (line.id not in muted or line.time > muted[line.id][0]):
                mutes.decide(state.db, line.id, line.time, is_muted=line.muted)
                (state.updated if line.id in muted else state.added)["mark"] += 1
            continue
        assert isinstance(line, lines.Mark)
        key = state.numbers.session(line.session).id, line.turn or ""
        is_forgotten = key[0] in state.emptied_sessions or line.turn in state.past.forgotten
        if not is_forgotten and (key not in known or line.time > known[key][0]):
            mark = marks.Mark(line.status, redact(line.reason)) if line.status else None
            had_one = marks.save(state.db, *key, mark, line.time)
            (state.updated if had_one else state.added)["mark"] += bool(had_one or mark)
