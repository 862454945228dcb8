"""What only the owner does with memory: review, promote, discard, approve, history, undo and forget."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from typing import TYPE_CHECKING

from bethink.core.errors import InvalidRequestError
from bethink.core.wording import counted
from bethink.surfaces.cli.common import Commands, Run, add_command, open_engine, print_json
from bethink.surfaces.cli.terminal import BOLD, DIM, WARNING, safe, safe_line, styled

if TYPE_CHECKING:
    from bethink.api.types.memory import Review
    from bethink.api.types.notes import Change
    from bethink.core.trust import Labels


def register(actions: Commands, commands: Commands) -> None:
    def command(parent: Commands, name: str, run: Run, about: str) -> argparse.ArgumentParser:
        parser = add_command(parent, name, run, about)
        # Taken only so that the refusal can say why.
        parser.add_argument("--session", default=argparse.SUPPRESS, help=argparse.SUPPRESS)
        return parser

    command(actions, "review", _review, "list what untrusted and secret sessions tried to add, or wrote")
    promote = command(actions, "promote", _promote, "make a note an entry that every session is told")
    promote.add_argument("id", metavar="ID")
    promote.add_argument("file", nargs="?", metavar="FILE", help="memory or user (default: the one it was meant for)")
    promote.add_argument("--text", help="other words for the entry")
    command(actions, "discard", _discard, "take a note out; the history keeps it").add_argument("id", metavar="ID")
    approve = command(actions, "approve", _approve, "trust a file that an untrusted or secret session wrote")
    approve.add_argument("path", metavar="PATH")
    history = command(actions, "history", _history, "list the changes to memory, the latest first")
    history.add_argument("file", nargs="?", metavar="FILE", help="memory, user or notes (default: all)")
    history.add_argument("-k", "--limit", type=int, default=50, metavar="N", help="how many (default: 50)")
    undo = command(actions, "undo", _undo, "take a change back")
    undo.add_argument("change", nargs="?", type=int, metavar="NUMBER", help="from the history (default: the latest)")
    forget = command(commands, "forget", _forget, "purge a note, an entry, a turn or a session, for good")
    forget.add_argument("id", nargs="?", metavar="ID", help="a hit's id, or a session's")
    forget.add_argument("--harness", metavar="H", help="the session's harness, if several know its id")


def _review(args: argparse.Namespace) -> None:
    with open_engine(args) as engine:
        review = engine.memory.review()
    if args.json:
        print_json(review.to_dict())
    else:
        print("\n".join(_review_lines(review)) or "Nothing awaits review.")


def _review_lines(review: Review) -> Iterator[str]:
    for proposal in review.notes:
        note = proposal.note
        about = f"for {note.file} · session {note.session or 'unknown'} · {note.created_at:%Y-%m-%d %H:%M} UTC"
        yield f"{styled(note.id, BOLD)} {safe_line(about)}"
        yield from (_marked("    > ", note.text), _why(note.labels, proposal.causes), "")
    for file in review.files:
        yield f"{styled(safe_line(file.path), BOLD)} {safe_line(f'written by session {file.session}')}"
        yield from (_why(file.labels, file.causes), "")
    if review.notes:
        yield "For a note: bethink memory promote ID, or bethink memory discard ID"
    if review.files:
        yield "For a file that you have read: bethink memory approve PATH"


def _why(labels: Labels, causes: tuple[str, ...]) -> str:
    return styled(
        safe_line(f"    {labels.sensitivity}{', untrusted' * labels.untrusted}: {'; '.join(causes)}"), WARNING
    )


def _promote(args: argparse.Namespace) -> None:
    with open_engine(args) as engine:
        _print_change(engine.memory.promote(args.id, args.file, text=args.text), args)


def _discard(args: argparse.Namespace) -> None:
    with open_engine(args) as engine:
        _print_change(engine.memory.discard(args.id), args)


def _undo(args: argparse.Namespace) -> None:
    with open_engine(args) as engine:
        _print_change(engine.memory.undo(args.change), args)


def _approve(args: argparse.Namespace) -> None:
    with open_engine(args) as engine:
        file = engine.memory.approve(args.path)
    if args.json:
        print_json(file.to_dict())
    else:
        print(safe_line(f"Approved {file.path}: it has its collection's labels again."))


def _history(args: argparse.Namespace) -> None:
    with open_engine(args) as engine:
        changes = engine.memory.history(args.file, limit=args.limit)
    if args.json:
        print_json({"changes": [change.to_dict() for change in changes]})
    else:
        print("\n\n".join("\n".join(_change_lines(change)) for change in changes) or "Nothing has changed yet.")


def _print_change(change: Change, args: argparse.Namespace) -> None:
    if args.json:
        print_json(change.to_dict())
    else:
        print("\n".join(_change_lines(change)))


def _change_lines(change: Change) -> Iterator[str]:
    what = f"undo of {change.undoes}" if change.undoes else change.action
    facts = [f"{change.time:%Y-%m-%d %H:%M} UTC", f"session {change.session}" if change.session else "the owner"]
    facts += [f"undone by {change.undone_by}"] if change.undone_by else []
    yield f"{styled(f'{change.id}. {what}, {change.file}', BOLD)} {styled(safe_line(' · '.join(facts)), DIM)}"
    yield from (
        f"{_marked('    - ', entry)} {styled(f'({entry_id})', DIM)}"
        for entry, entry_id in zip(change.removed, change.removed_ids, strict=True)
    )
    yield from (_marked("    + ", entry) for entry in change.added)
    if change.action not in ("remove", "consolidate"):  # whose notes only repeat the entries
        yield from (_marked("    - note: ", note.text) for note in change.notes_removed)
        yield from (_marked("    + note: ", note.text) for note in change.notes_added)


def _marked(mark: str, text: str) -> str:
    """On every line, so that none can pass for a line of ours."""
    return "\n".join(mark + line for line in safe(text).split("\n"))


def _forget(args: argparse.Namespace) -> None:
    if args.id is None:
        raise InvalidRequestError("say what to forget: `bethink forget ID` takes the id of a hit or of a session")
    with open_engine(args) as engine:
        forgotten = engine.forget(args.id, harness=args.harness)
    if args.json:
        print_json(forgotten.to_dict())
        return
    print(f"Forgot {counted(len(forgotten.ids), 'passage')}. Copies remain in:")
    for copy in forgotten.copies:
        place = " ".join(filter(None, (copy.path, copy.id and f"(id {copy.id})")))
        print(safe_line(f"  {place}: {copy.about}" if place else f"  {copy.about}"))
