"""The briefing of a session that starts: how the last ones ended, the pinned notes, and how to search."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from itertools import islice

from bethink.briefing import gist
from bethink.briefing.past import Past, PastSession
from bethink.briefing.sheet import Line, withheld
from bethink.store.tables import past_work

HOW_TO_SEARCH = "More: memory_search (`bethink recall`); memory_why (`bethink why PATH`) for a file's history."
_MOST_SESSIONS = 3
_SESSIONS_TRIED = 200
_MOST_NOTES = 6
_SHORTEST_REPORT = 150  # A shorter last reply, such as "Committed.", does not say what the work came to.
_SHORTEST_ANSWER = 40


def session_lines(past: Past, branch: str, without: Collection[int], since: float) -> Iterator[Line]:
    """The sessions on this branch come first, but the latest of all is always among them."""
    seen = (each for each in past.latest_sessions() if each.session_id not in without and each.time > since)
    found = [(past.session(each.session_id), each.time) for each in islice(seen, _SESSIONS_TRIED)]
    on_branch = (each for each in found if branch and each[0].branch == branch and not _is_trivial(each[0]))
    chosen = list(islice(on_branch, _MOST_SESSIONS - 1))
    others = (each for each in found if each not in chosen and not _is_trivial(each[0]))
    chosen += islice(others, _MOST_SESSIONS - len(chosen))
    chosen[1:] = sorted(chosen[1:], key=lambda each: -each[1])
    for place, (session, time) in enumerate(chosen):
        where = "" if not (branch and session.branch) else "this" if session.branch == branch else "another"
        yield from _lines_of(past, session, session.heading(time, where and f"{where} branch"), place)


def note_lines(past: Past) -> Iterator[Line]:
    """The project's own first, and then the latest."""
    notes = [said for row in past_work.pinned_notes(past.db, past.clearance) for said in past.turns([row])]
    notes = [said for said in notes if past.may_quote(said) and past.project.is_given(said.first.only_in)]
    notes.sort(key=lambda said: not said.first.only_in)
    for place, said in enumerate(notes[:_MOST_NOTES]):
        yield Line("Pinned: ", gist.flat(said.text), 260, rank=(0, 0, 1, 3, 5, 5)[place], quotes=[said])
    if len(notes) > _MOST_NOTES:
        yield Line(f"({len(notes)} notes are pinned: search with pinned set.)")


def ending_lines(past: Past, session: PastSession, most: int, rank: int) -> Iterator[Line]:
    """What the last replies report and leave open. An untrusted one gets a handle."""
    replies = [each.replies[-1] for each in session.exchanges if each.replies][-2:]
    if replies[1:] and len(replies[1].text) >= _SHORTEST_REPORT:
        del replies[0]
    if not replies:
        return
    verb = "Stopped mid-work, after" if session.was_cut_short else "Ended"
    if past.is_withheld(replies[-1]):
        yield Line(f"  {verb}: {withheld(replies[-1].first.id)}", rank=rank, withholds=replies[-1])
    if not past.may_quote(replies[-1]):
        return
    replies = [said for said in replies if past.may_quote(said)]
    *before, (done, left) = (gist.done_and_open(said.text) for said in replies)
    # What was open before the last request may be just what that request had done.
    if before and before[0][0]:
        done = gist.joined([*filter(None, [done]), f"Before that: {before[0][0]}"])
    if done:
        yield Line(f"  {verb}: ", done, most, rank, replies)
    if left:
        yield Line("  Left open: ", left, most, rank, replies[-1:])


def _lines_of(past: Past, session: PastSession, heading: str, place: int) -> Iterator[Line]:
    rank, most = 2 * place, (320, 220, 160)[place]
    telling = [said for said in session.requests if gist.is_telling(said.text)] or session.requests
    first, last = telling[0], telling[-1]
    name, shorter = session.row.name, most * 2 // 3
    if (title := gist.flat(session.trusted_title)) and first is not last:
        yield Line(f"{heading}: ", title, 80, rank, session=name)
    else:
        yield Line(f"{heading}. Asked: ", gist.flat(first.text), shorter, rank, [first], session=name)
    if first is not last:
        final = session.exchanges[-1]
        verb = "Later asked" if final.request is not last else "Last asked" if final.replies else "Not yet answered"
        yield Line(f"  {verb}: ", gist.flat(last.text), shorter, rank, [last])
    yield from ending_lines(past, session, most, rank)


def _is_trivial(session: PastSession) -> bool:
    """It changed no file, and was a greeting, a chore or one quick question."""
    if not session.requests:
        return True
    if session.changes:
        return False
    telling = sum(gist.is_telling(said.text) for said in session.requests)
    replied = sum(len(said.text) for each in session.exchanges for said in each.replies)
    is_question = session.requests[0].text.rstrip().endswith(("?", "？"))
    if telling == 1 and is_question and replied < _SHORTEST_ANSWER:
        return True
    return not telling and replied < 2 * _SHORTEST_REPORT
