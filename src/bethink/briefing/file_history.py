"""`why`: the sessions that changed a file, each with what it had been asked and what it concluded."""

from __future__ import annotations

import os
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator

from bethink.api.render import one_line
from bethink.api.types.briefing import FileHistory, Reason, SessionChanges
from bethink.briefing import gist
from bethink.briefing.past import Exchange, Past, PastSession, Said, ids_of, labels_of
from bethink.briefing.sheet import OPENING_TAINTS, withheld, wrapped
from bethink.core.checkouts import place_of
from bethink.core.errors import InvalidRequestError
from bethink.core.records import to_datetime
from bethink.core.wording import counted
from bethink.store.tables import past_work, projects, sessions
from bethink.store.tables.past_work import Change

_MOST_REASONS = 2
_SHORTEST_REPORT = 400  # What the assistant says between calls is mostly shorter.
_REQUEST_CHARACTERS, _CONCLUSION_CHARACTERS = 160, 260


class Historian:
    """Serves one call. `folder` is what a relative path starts from."""

    def __init__(self, past: Past, path: str, folder: str) -> None:
        self._past = past
        self._given = path
        self._folder = folder
        self._found_in: str | None = None
        self._quoted: list[Said] = []

    def history(self, limit: int) -> FileHistory:
        groups = list(self._by_session(self._changes()).items())
        groups.sort(key=lambda group: group[1][-1].time, reverse=True)
        told = [(session := self._past.session(at), self._entry(session, changes)) for at, changes in groups[:limit]]
        left_out = len(groups) - len(told)
        entries, text = tuple(each for _, each in told), self._text(told, left_out)
        return FileHistory(self._given, entries, left_out, text, ids_of(self._quoted), labels_of(self._quoted))

    def _changes(self) -> list[Change]:
        path = os.path.normpath(os.path.join(self._folder, os.path.expanduser(self._given)))
        spellings = {path, os.path.realpath(path)}
        db, clearance, project = self._past.db, self._past.clearance, self._past.project
        place = place_of(path, self._folder)
        if place.elsewhere:
            project = projects.find(db, place.elsewhere)

        def is_in_project(change: Change) -> bool:
            return bool(change.project and project.has_turn(change.project))

        named = past_work.changes_by_name(db, list(set(map(os.path.basename, spellings))), clearance)
        # A checkout that is gone is known by what was stored of the file's place in it.
        if not place.inside and (known := next((each for each in named if each.file in spellings), None)):
            place, project = place._replace(inside=known.inside), projects.find(db, known.project or "")
        found = [
            c for c in named if c.file in spellings or (c.inside and c.inside == place.inside and is_in_project(c))
        ]
        if os.path.isfile(path) or (found and not os.path.isdir(path)):
            return found
        inside = "" if place.inside == "." else f"{place.inside}/"
        below = past_work.changes_below(db, f"{path}/", inside, clearance)
        found += (each for each in below if each.file.startswith(f"{path}/") or is_in_project(each))
        if found or os.path.lexists(path) or os.path.isabs(self._given):
            return sorted(found, key=lambda each: each.time)
        ending = [each for each in named if f"/{each.file}".endswith(f"/{os.path.normpath(self._given)}")]
        has_sessions = next(self._past.latest_sessions(), None) is not None
        if ending and not has_sessions:  # Asked from outside any project, it means the one that was last worked in.
            project = projects.find(db, ending[-1].project or "")
            self._found_in = next((each.project for each in ending if is_in_project(each) and not each.untrusted), None)
        return self._of_one_file(list(filter(is_in_project, ending)))

    def _of_one_file(self, changes: list[Change]) -> list[Change]:
        if whole := [each for each in changes if each.inside == os.path.normpath(self._given)]:
            return whole
        if len({each.inside or each.file for each in changes}) > 1:
            names = sorted({one_line(each.inside or each.file) for each in changes if not each.untrusted})[:5]
            listed = f" ({', '.join(names)})" if names else ""
            raise InvalidRequestError(f"several files end in {self._given!r:.200}: give more of the path{listed}")
        return changes

    def _by_session(self, changes: list[Change]) -> dict[int, list[Change]]:
        """A subagent's changes count as its parent's, which has the owner's request."""
        known = sessions.by_ids(self._past.db, list({each.session_id for each in changes}))
        groups = defaultdict(list)
        for change in {each.row: each for each in changes}.values():
            session = known[change.session_id]
            groups[session.parent_id if session.is_subagent and session.parent_id else session.id].append(change)
        return groups

    def _entry(self, session: PastSession, changes: list[Change]) -> SessionChanges:
        starts = [(each.request or each.replies[0]).first.created_at for each in session.exchanges]
        under = defaultdict(list)
        for change in changes:
            under[bisect_right(starts, change.time)].append(change)
        chosen = sorted(sorted(under, key=lambda at: (len(under[at]), at))[-_MOST_REASONS:])
        reasons = tuple(self._reason(session.exchanges[:at], under[at]) for at in chosen)
        last = changes[-1]
        is_named = session.requests or not all(each.untrusted for each in changes)
        name, project = (session.row.name, last.project) if is_named else (None, None)
        return SessionChanges(name, session.row.harness, project, to_datetime(last.time), len(changes), reasons)

    def _reason(self, so_far: list[Exchange], changes: list[Change]) -> Reason:
        """The conclusion is the first report that names the file, or else the first one after the last change."""
        change, name = changes[-1], os.path.basename(changes[-1].file)
        since = [said for each in so_far[-1:] for said in each.replies if said.first.created_at >= changes[0].time]
        after = [said for said in since if said.first.created_at >= change.time]
        reports = [said for said in since if len(said.text) >= _SHORTEST_REPORT]
        replies = [said for said in reports if name in said.text] or [said for said in reports if said in after]
        replies = replies or after[-1:]
        last, conclusion = (replies or self._past.turns([change.row]))[0], None
        if replies and self._past.may_quote(last):
            conclusion = gist.about(last.text, name, _CONCLUSION_CHARACTERS)
            self._quoted.append(last)
        is_withheld = self._past.is_withheld(last)
        return Reason(to_datetime(change.time), self._request(so_far), conclusion, last.first.id, is_withheld)

    def _request(self, so_far: list[Exchange]) -> str | None:
        """After a "yes", also the request that it goes back to."""
        asked = [each.request for each in so_far if each.request and self._past.may_quote(each.request)]
        if not asked or asked[-1] is not so_far[-1].request:
            return None
        telling = next((said for said in reversed(asked) if gist.is_telling(said.text)), asked[-1])
        self._quoted += [telling, asked[-1]]
        text = gist.cut(gist.flat(telling.text), _REQUEST_CHARACTERS)
        return text if telling is asked[-1] else f"{text} (then: {gist.cut(gist.flat(asked[-1].text), 40)})"

    def _text(self, told: list[tuple[PastSession, SessionChanges]], left_out: int) -> str:
        path = one_line(self._given)
        if not told:
            return f"No known session changed {path}."
        where = f" in {one_line(self._found_in)}" if self._found_in else ""
        lines = [f"{counted(len(told) + left_out, 'session')} changed {path}{where}, the latest first."]
        lines += (line for session, entry in told for line in self._lines(session, entry))
        lines += [f"({left_out} more: raise the limit.)"] * bool(left_out)
        lines += [OPENING_TAINTS] * any(reason.withheld for _, entry in told for reason in entry.reasons)
        return wrapped("\n".join(lines), "a file's history")

    def _lines(self, session: PastSession, entry: SessionChanges) -> Iterator[str]:
        count = counted(entry.changes, "change")
        if entry.session is None:
            yield f"An untrusted session ({entry.changed_at.date()}, {count})"
        else:
            yield session.heading(entry.changed_at.timestamp(), count)
        for reason in entry.reasons:
            if reason.request:
                yield f"  Asked: {reason.request}"
            if reason.withheld:
                yield f"  Concluded: {withheld(reason.id)}"
            elif reason.conclusion:
                yield f"  Concluded (id {reason.id}): {reason.conclusion}"
