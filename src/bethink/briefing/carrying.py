"""Carries one session's work on: past a compaction, or to another agent."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from bethink.api.render import one_line
from bethink.briefing import gist
from bethink.briefing.past import Past, PastSession, Said
from bethink.briefing.sheet import Line
from bethink.briefing.start import ending_lines

_MOST_REQUESTS = 40
_MOST_FILES = 20
_MOST_COMMITS = 8
_LONGEST_RULING = 600  # A longer turn is mostly pasted text, whose "must" and "don't" are not the owner's rulings.


def owner_lines(past: Past, session: PastSession, most: int, *, outcomes: bool = False) -> Iterator[Line]:
    """The owner's requests and decisions, in their order.

    Where room is short, the first request and the last stay. Then decisions count for more than requests, and late
    ones for more than early ones.
    """
    turns = [said for said in session.in_roles("owner", "choice") if past.may_quote(said)]
    turns = list({said.text: said for said in turns if gist.is_telling(said.text) or _decisions(said)}.values())
    turns.sort(key=lambda said: said.first.position)
    decided = [at for at, said in enumerate(turns) if said.first.role == "choice" or _decisions(said)]
    asked = [at for at in range(len(turns) - 1) if at not in decided]
    worth = {at: 2 * age + 1 for age, at in enumerate(reversed(asked))}
    worth |= {at: age // 2 for age, at in enumerate(reversed(decided))} | {0: -1, len(turns) - 1: -1}
    order = sorted(range(len(turns)), key=lambda at: (worth[at], -at))[:_MOST_REQUESTS]
    replies = {
        each.request.first.id: each.replies[-1] for each in session.exchanges[:-1] if each.request and each.replies
    }
    for at in sorted(order):
        said, rank = turns[at], max(0, order.index(at) - 1)
        start = "- (chose) " if said.first.role == "choice" else "- "
        yield Line(start, _leading_with_decisions(said, most // 2), most, rank, [said])
        if outcomes and (reply := replies.get(said.first.id)) and past.may_quote(reply):
            yield Line("  Outcome: ", gist.flat(reply.text), most // 2, 2 * rank + 4, [reply])


def handoff_lines(past: Past, session: PastSession, time: float) -> Iterator[Line]:
    witness = session.branch_witness
    heading = session.heading(time, f"branch {one_line(session.branch)}" if witness else "")
    title = gist.flat(session.trusted_title)
    yield Line(heading + ": " * bool(title), title, quotes=[witness] if witness else [], session=session.row.name)
    if asked := list(owner_lines(past, session, 400, outcomes=True)):
        yield from (Line("What the owner asked and decided, in order:"), *asked)
    if plans := [said for said in session.in_roles("plan")[-1:] if past.may_quote(said)]:
        yield Line("The latest plan: ", gist.flat(plans[0].text), 700, 6, plans)
    if commits := [said for said in session.in_roles("commit") if past.may_quote(said)][-_MOST_COMMITS:]:
        subjects = dict.fromkeys(gist.cut(one_line(said.text.partition("\n")[0]), 80) for said in commits)
        yield Line("Commits and pull requests that it worded: ", "; ".join(subjects), 700, 3, commits)
    yield from _file_lines(past, session)
    if ending := list(ending_lines(past, session, 1100, 0)):
        yield from (Line("Where it stands:"), *ending)


def _file_lines(past: Past, session: PastSession) -> Iterator[Line]:
    """A file that the session first touched once it was untrusted may have been named by an outsider."""
    changes = [change for change in session.changes if change.inside]
    trusted = {change.inside for change in changes if not change.untrusted}
    counts = Counter(change.inside for change in changes)
    names = [name for name, _ in counts.most_common() if name in trusted][:_MOST_FILES]
    rows = [next(each.row for each in changes if each.inside == name and not each.untrusted) for name in names]
    quotes = [said for row in rows for said in past.turns([row])]
    if counts:
        unnamed = ", not all named here" if names else ", after reading untrusted text"
        start = f"Files changed ({len(counts)}{unnamed * (len(names) < len(counts))})"
        yield Line(start + ": " * bool(names), ", ".join(map(one_line, names)), 900, 1, quotes)


def _decisions(said: Said) -> list[str]:
    return list(filter(gist.is_decision, gist.sentences(said.text))) if len(said.text) <= _LONGEST_RULING else []


def _leading_with_decisions(said: Said, room: int) -> str:
    """So that a cut does not lose a decision at the end of a request."""
    text, decisions = gist.flat(said.text), _decisions(said)
    late = [each for each in decisions if each not in text[:room]]
    if not late or text.startswith(late[0]):
        return text
    return f"{gist.cut(text[: text.find(late[0])].strip(), room // 2).rstrip('…')} … {gist.joined(late)}"
