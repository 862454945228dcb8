"""The commands `spaces` and `tokens`, and the option `--space`."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from bethink.api.operations import OPERATIONS
from bethink.api.types.spaces import Token
from bethink.core.errors import InvalidRequestError
from bethink.memory.shell import require_owner
from bethink.surfaces.cli.common import Commands, add_command, report
from bethink.surfaces.cli.terminal import safe, safe_line, warn
from bethink.workspace.folder import Workspace
from bethink.workspace.space_records import SpaceRecords

if TYPE_CHECKING:
    from bethink.spaces.spaces import Spaces


def register(commands: Commands) -> None:
    spaces = _group(commands, "spaces", _list, "list, export, share and delete the memories of an app's users")
    add_command(spaces, "list", _list, "print their names")
    export = add_command(spaces, "export", _export, "write the whole of one as JSON Lines")
    export.add_argument("name", metavar="NAME")
    export.add_argument("path", metavar="FILE")
    export.add_argument("--force", action="store_true", help="replace the file if it exists")
    add_command(spaces, "delete", _delete, "erase one for good, with its tokens").add_argument("name", metavar="NAME")
    for word, about in (("share", "let READER also search NAME, read-only"), ("unshare", "take that back")):
        parser = add_command(spaces, word, _share, about)
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("reader", metavar="READER")
        parser.set_defaults(change=word)

    tokens = _group(commands, "tokens", _list_tokens, "make, list and revoke the HTTP tokens of spaces")
    create = add_command(tokens, "create", _create_token, "print a new token, which cannot be shown again")
    create.add_argument("names", metavar="SPACE", nargs="*")
    create.add_argument("--all-spaces", action="store_true", help="for every space, and those to come")
    create.add_argument("--role", choices=("agent", "owner"), default="agent", help="default: agent")
    create.add_argument("--requests-per-minute", type=int, metavar="N", help="default: spaces.requests_per_minute")
    create.add_argument("--body-kb", type=int, metavar="N", help="the largest request (default: limits.http_body_mb)")
    add_command(tokens, "list", _list_tokens, "print what each may do")
    add_command(tokens, "revoke", _revoke_token, "refuse one from now on").add_argument("id", metavar="ID")


def _group(commands: Commands, name: str, default: Callable[[argparse.Namespace], None], about: str) -> Commands:
    return add_command(commands, name, default, about).add_subparsers(title="actions", metavar="ACTION")


def enter_space(args: argparse.Namespace) -> None:
    """From here on, the command's workspace is that space's folder."""
    if args.command.split()[1] in ("spaces", "tokens"):
        raise InvalidRequestError(f"`{args.command}` is about all spaces: leave out --space")
    place = Workspace(args.workspace)
    records = SpaceRecords(place.root)
    if (record := records.find(args.space)) and records.folder(record).exists():
        args.workspace = str(records.folder(record))
        return
    from bethink.spaces.spaces import Spaces

    with Spaces.open(place.root, config=args.config, model_cache=args.model_cache) as spaces:
        args.workspace = str(spaces[args.space].workspace)


@contextmanager
def _opened(args: argparse.Namespace) -> Iterator[Spaces]:
    from bethink.spaces.spaces import Spaces

    require_owner(f"`{args.command}`")
    with Spaces.open(args.workspace, config=args.config, model_cache=args.model_cache) as spaces:
        yield spaces


def _list(args: argparse.Namespace) -> None:
    with _opened(args) as spaces:
        names = spaces.names()
    report(args, {"spaces": names}, map(safe_line, names))


def _export(args: argparse.Namespace) -> None:
    with _opened(args) as spaces:
        done = spaces.export(args.name, args.path, overwrite=args.force)
    report(args, done.to_dict(), [safe(OPERATIONS["export"].render(done))])


def _delete(args: argparse.Namespace) -> None:
    with _opened(args) as spaces:
        spaces.delete(args.name)
    said = f"Deleted the space {args.name}. Backups and exports that you made of it remain."
    report(args, {"deleted": args.name}, [safe_line(said)])


def _share(args: argparse.Namespace) -> None:
    with _opened(args) as spaces:
        getattr(spaces, args.change)(args.name, args.reader)
        shared = spaces.shared_with(args.reader)
    report(args, {"shared": shared}, [safe_line(f"{args.reader} also searches {', '.join(shared) or 'no space'}.")])


def _create_token(args: argparse.Namespace) -> None:
    options = {name: getattr(args, name) for name in ("role", "all_spaces", "requests_per_minute", "body_kb")}
    with _opened(args) as spaces:
        made = spaces.tokens.create(args.names, **options)
    report(args, made.to_dict(), [made.token])
    if not args.json:
        warn(f"keep it now, since it is not stored; `bethink tokens revoke {made.id}` ends it")


def _list_tokens(args: argparse.Namespace) -> None:
    with _opened(args) as spaces:
        tokens = spaces.tokens.list()
    report(args, {"tokens": [token.to_dict() for token in tokens]}, map(_line, tokens))


def _revoke_token(args: argparse.Namespace) -> None:
    with _opened(args) as spaces:
        token = spaces.tokens.revoke(args.id)
    report(args, token.to_dict(), [f"Revoked {_line(token)}"])


def _line(token: Token) -> str:
    limits = [f"{token.requests_per_minute} requests a minute"] * bool(token.requests_per_minute)
    limits += [f"{token.body_kb} kB a request"] * bool(token.body_kb)
    reach = f"{token.role} of {'all spaces' if token.all_spaces else ', '.join(token.spaces)}"
    return safe_line("  ".join([token.id, str(token.created_at.date()), reach, *limits]))
