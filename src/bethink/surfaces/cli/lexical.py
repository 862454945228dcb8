"""`bethink lexical`: the keyword library from the shell. Every command prints one JSON object."""

from __future__ import annotations

import argparse
import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from bethink.core.errors import InvalidRequestError
from bethink.surfaces.cli.common import Commands, add_command

_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")  # json escapes the other controls.
_NOT_SPACE = re.compile(r"[^ \t\r\n]")


def register(commands: Commands) -> None:
    about = "build and search a keyword index of your own, apart from the workspace"
    lexical = commands.add_parser("lexical", help=about, description=about)
    actions = lexical.add_subparsers(metavar="ACTION", required=True)

    def action(name: str, run: Callable[[argparse.Namespace], None], about: str) -> argparse.ArgumentParser:
        parser = add_command(actions, name, run, about, reports=False)
        parser.add_argument("index", metavar="INDEX", type=Path, help="the index's folder")
        parser.add_argument("--json", action="store_true", help="accepted for symmetry: the output is always JSON")
        return parser

    create = action("create", _create, "make an empty index")
    example = '{"id": {"type": "keyword", "stored": true}, "body": {"type": "text", "analyzer": "english"}}'
    create.add_argument("--schema", metavar="FILE", type=Path, required=True, help=f"JSON, such as {example}")
    add = action("add", _add, "add documents; if one is refused, none is added")
    add.add_argument(
        "files", metavar="FILE", type=Path, nargs="+", help="JSON Lines, a JSON object or an array of them"
    )
    search = action("search", _search, "print the best hits for a query")
    search.add_argument("query", metavar="QUERY", help='such as: title:kaf* AND "follower replicas" NOT zookeeper')
    search.add_argument(
        "--default-field", metavar="F", action="append", required=True, help="where bare terms are sought"
    )
    search.add_argument("--top-k", metavar="N", type=int, default=10, help="how many hits (default: 10)")
    search.add_argument("--highlight", metavar="F", action="append", default=[], help="a stored text field to mark up")
    delete = action("delete", _delete, "delete the documents that hold a term")
    delete.add_argument("field", metavar="FIELD")
    delete.add_argument("term", metavar="TERM", help="a keyword, a number, or a term as the field's analyzer gives it")
    merge = action("merge", _merge, "rewrite segments as one, without their deleted documents")
    merge.add_argument("segments", metavar="SEGMENT", type=int, nargs="*", help="segment ids (default: all)")


def _create(args: argparse.Namespace) -> None:
    from bethink.lexical import Index, Schema

    values = [value for _, value in _json_values(args.schema)]
    if len(values) != 1:
        raise InvalidRequestError(f"{args.schema} must hold one JSON object that maps field names to options")
    index = Index.create(args.index, Schema.from_dict(values[0]))
    _print({"index": str(index.path), "schema": index.schema.to_dict()})


def _add(args: argparse.Namespace) -> None:
    from bethink.lexical import Index, SchemaError

    added = 0
    with Index.open(args.index).writer() as writer:
        for path in args.files:
            for line, value in _json_values(path):
                for document in value if isinstance(value, list) else [value]:
                    if not isinstance(document, dict):
                        raise InvalidRequestError(f"{path}:{line}: a document must be a JSON object; nothing was added")
                    try:
                        writer.add_document(**{name: item for name, item in document.items() if item is not None})
                    except SchemaError as error:
                        raise InvalidRequestError(f"{path}:{line}: {error}; nothing was added") from error
                    added += 1
        writer.commit()
        _print({"added": added, "segments": writer.segments})


def _search(args: argparse.Namespace) -> None:
    from bethink.lexical import Index, QuerySyntaxError

    with Index.open(args.index).open_reader() as reader:
        try:
            top = reader.search_text(args.query, args.default_field, args.top_k, highlight_fields=args.highlight)
        except QuerySyntaxError as error:  # Its own text takes three lines.
            raise InvalidRequestError(f"{error.message} at offset {error.offset} of the query") from error
    hits = [{"score": hit.score, "stored_fields": hit.stored_fields, "highlights": hit.highlights} for hit in top.hits]
    _print({"total_hits": top.total_hits, "hits": hits})


def _delete(args: argparse.Namespace) -> None:
    from bethink.lexical import Index, NumberField

    index = Index.open(args.index)
    is_number = isinstance(index.schema.get(args.field), NumberField) and re.fullmatch(r"-?[0-9]{1,20}", args.term)
    with index.writer() as writer, writer.refresh() as before:
        writer.delete_by_term(args.field, int(args.term) if is_number else args.term)
        writer.commit()
        with writer.refresh() as after:
            _print({"deleted": before.doc_count - after.doc_count, "segments": writer.segments})


def _merge(args: argparse.Namespace) -> None:
    from bethink.lexical import Index

    with Index.open(args.index).writer(auto_merge=False) as writer:
        writer.merge(args.segments or None)
        writer.commit()
        _print({"segments": writer.segments})


def _json_values(path: Path) -> Iterator[tuple[int, Any]]:
    """The JSON values that follow one another in a file, each with the line on which it begins."""
    try:
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise InvalidRequestError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InvalidRequestError(f"{path} is not UTF-8 at byte {error.start}; convert it") from error
    decoder, line, counted, end = json.JSONDecoder(), 1, 0, 0
    while found := _NOT_SPACE.search(text, end):
        line, counted = line + text.count("\n", counted, found.start()), found.start()
        try:
            value, end = decoder.raw_decode(text, counted)
        except (ValueError, RecursionError) as error:
            raise InvalidRequestError(f"{path}:{line}: not valid JSON ({error})") from error
        yield line, value


def _print(report: dict[str, Any]) -> None:
    print(_UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(report, ensure_ascii=False)))
