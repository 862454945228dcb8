"""What only the owner does with memory: review, promote, discard, approve, history, undo, trust and forget."""

from __future__ import annotations

import argparse
from collections.abc import Iterator

from bethink.api.types.memory import Forgotten, Review, WrittenFile
from bethink.api.types.notes import Change
from bethink.api.types.rules import Rule
from bethink.api.types.trust import TaintSources
from bethink.core.trust import Labels
from bethink.core.wording import counted
from bethink.surfaces.cli.calls import WHICH_HARNESS, add_call, flag, run_call
from bethink.surfaces.cli.common import Commands
from bethink.surfaces.cli.terminal import BOLD, DIM, WARNING, safe, safe_line, styled

_QUOTES_SHOWN = 3


def register(commands: Commands) -> None:
    about = "list proposed rules, and what untrusted and secret sessions wrote"
    add_call(commands, "memory.review", about, _review, peek="for a script: the notes do not count as read")
    about = "make a note or a proposed rule an entry that every session is told"
    file = "memory or user (default: the one it was meant for)"
    add_call(commands, "memory.promote", about, _change, file=file, text="other words for the entry")
    add_call(commands, "memory.discard", "take a note out, or dismiss a proposed rule; the history keeps it", _change)
    add_call(commands, "memory.approve", "trust a file that an untrusted or secret session wrote", _approved)
    about = "list the changes to memory, the latest first"
    limit = flag("-k --limit", "how many (default: 50)")
    add_call(commands, "memory.history", about, history_lines, file="memory, user or notes (default: all)", limit=limit)
    number = flag(help="from the history (default: the latest)", metavar="NUMBER")
    add_call(commands, "memory.undo", "take a change back", _change, change=number)
    about, explain = "list what taints sessions, and how much text it hides", "with --json: add what a vouch would do"
    add_call(commands, "memory.taint_sources", about, _sources, run=_list_sources, explain=explain)
    commands.choices["trust"].add_subparsers(title="actions", metavar="ACTION")
    source = (
        "a host, github.com/OWNER/REPO, github.com/OWNER/*, mcp:SERVER, tool:NAME, file:PATH, session:ID or note:ID"
    )
    read = "for a note: the words that you read; it is refused if the note now has others"
    add_call(commands, "memory.vouch", "trust a source, a session or a note, in the past too", source=source, text=read)
    add_call(commands, "preview_vouch", "show what a vouch would release, and change nothing", source=source)
    add_call(commands, "memory.withdraw", "take a vouch back", source="as you vouched for it")
    about = "purge a note, an entry, a turn or a session, for good"
    harness = flag(help=WHICH_HARNESS, metavar="H")
    which, dry_run = "a hit's id, or a session's", "print all that would go, and change nothing"
    add_call(commands, "forget", about, _forgotten, id=which, session=None, harness=harness, dry_run=dry_run)


def _review(review: Review, args: argparse.Namespace) -> Iterator[str]:
    if not (review.notes or review.files or review.rules or review.vouches):
        yield "Nothing awaits review."
    for proposal in review.notes:
        note = proposal.note
        meant = f"for {note.file}" if note.file else "a note"
        author = f" · session {note.session}" if note.session else ""
        about = f"{meant}{author} · {note.created_at:%Y-%m-%d %H:%M} UTC"
        yield f"{styled(note.id, BOLD)} {safe_line(about)}"
        yield from (_marked("    > ", note.text), _why(note.labels, proposal.causes), "")
    for file in review.files:
        yield f"{styled(safe_line(file.path), BOLD)} {safe_line(f'written by session {file.session}')}"
        yield from (_why(file.labels, file.causes), "")
    for rule in review.rules:
        yield from _rule(rule)
    for vouch in review.vouches:
        yield f"{styled(vouch.id, BOLD)} {safe_line(f'vouch for {vouch.source} · imported from {vouch.imported_from}')}"
        yield from (styled(safe_line(f"    It {vouch.meaning}."), WARNING), "")
    if review.vouches:
        yield "For a vouch: bethink memory promote ID, or bethink memory discard ID"
    if review.rules:
        yield "For a rule: bethink memory promote ID [--text WORDS], or bethink memory discard ID"
    if review.notes:
        yield "For a note: bethink memory promote ID, bethink memory discard ID, or bethink trust vouch note:ID"
    if review.files:
        yield "For a file that you have read: bethink memory approve PATH"


def _list_sources(args: argparse.Namespace) -> None:
    args.explain = getattr(args, "explain", False) or not args.json
    run_call(args)


def _sources(found: TaintSources, args: argparse.Namespace) -> Iterator[str]:
    yield safe(found.text)
    if any(not each.vouched for each in found.sources):
        yield "To trust one: bethink trust vouch SOURCE"


def _rule(rule: Rule) -> Iterator[str]:
    about = " · ".join(filter(None, ("rule", rule.reason, rule.project)))
    yield from (f"{styled(rule.id, BOLD)} {safe_line(about)}", _marked("    > ", rule.text))
    for quote in rule.quotes[:_QUOTES_SHOWN]:
        yield styled(safe_line(f'    {quote.created_at[:10]}, turn {quote.id}: "{quote.text}"'), DIM)
    yield ""


def _why(labels: Labels, causes: tuple[str, ...]) -> str:
    why = f"    {labels.sensitivity}{', untrusted' * labels.untrusted}: {'; '.join(causes)}"
    return styled(safe_line(why), WARNING)


def _approved(file: WrittenFile, args: argparse.Namespace) -> Iterator[str]:
    yield safe_line(f"Approved {file.path}: it has its collection's labels again.")


def history_lines(changes: list[Change], args: argparse.Namespace) -> Iterator[str]:
    yield "\n\n".join("\n".join(_change(change, args)) for change in changes) or "Nothing has changed yet."


def _change(change: Change, args: argparse.Namespace) -> Iterator[str]:
    what = f"undo of {change.undoes}" if change.undoes else change.action
    facts = [f"{change.time:%Y-%m-%d %H:%M} UTC", f"session {change.session}" if change.session else "the owner"]
    facts += [f"undone by {change.undone_by}"] if change.undone_by else []
    facts += [f"imported from {change.imported_from}"] if change.imported_from else []
    title = safe_line(f"{change.id}. {what}, {change.source if change.file == 'trust' else change.file}")
    yield f"{styled(title, BOLD)} {styled(safe_line(' · '.join(facts)), DIM)}"
    yield from (
        f"{_marked('    - ', entry)} {styled(f'({entry_id})', DIM)}"
        for entry, entry_id in zip(change.removed, change.removed_ids, strict=True)
    )
    yield from (_marked("    + ", entry) for entry in change.added)
    yield from ["    entries changed places"] * change.reordered
    yield from (f"    proposed rule {rule_id}" for rule_id in change.rule_ids[:1])
    if change.action not in ("remove", "consolidate"):  # whose notes only repeat the entries
        kept = {(n.id, n.text) for n in change.notes_removed} & {(n.id, n.text) for n in change.notes_added}
        yield from (_marked("    - note: ", n.text) for n in change.notes_removed if (n.id, n.text) not in kept)
        for note in change.notes_added:
            yield _marked(f"    {note.status if (note.id, note.text) in kept else '+'} note: ", note.text)


def _marked(mark: str, text: str) -> str:
    """On every line, so that none can pass for a line of ours."""
    return "\n".join(mark + line for line in safe(text).split("\n"))


def _forgotten(forgotten: Forgotten, args: argparse.Namespace) -> Iterator[str]:
    if args.dry_run:
        yield f"Would forget {counted(len(forgotten.ids), 'passage')}."
        for each in forgotten.would_go:
            yield styled(f"{each.id} {each.kind}{', in the history' * each.is_earlier}", DIM)
            yield _marked("    > ", each.text)
        return
    yield f"Forgot {counted(len(forgotten.ids), 'passage')}. Copies remain in:"
    for copy in forgotten.copies:
        place = " ".join(filter(None, (copy.path, copy.id and f"(id {copy.id})")))
        yield safe_line(f"  {place}: {copy.about}" if place else f"  {copy.about}")
