"""Writes api.md, cli.md and the async calls' stub. Run it after changing a public call, a type or a flag."""

import argparse
import ast
import dataclasses
import enum
import functools
import inspect
import re
import textwrap
import typing
from pathlib import Path

import bethink
from bethink.api import operations
from bethink.api.operations import OPERATIONS
from bethink.surfaces.cli.program import build_parser, subcommands

DOCS = Path(__file__).resolve().parent
NOTICE = "<!-- Made from the code by `python docs/make_reference.py`. Do not edit. -->"

CLI_INTRO = """\
Every command and option of `bethink`. `bethink COMMAND --help` prints the same. See [configuration](configuration.md)
for the exit statuses, and [trust](trust.md#who-may-do-what) for the commands that an agent may run."""

API_INTRO = """\
The public API is what `bethink` exports, which is all on this page, and what [`bethink.lexical`](lexical.md) and
[`bethink.evaluation`](lexical.md#metrics-bethinkevaluation) export, with the [adapters](apps.md#frameworks). Other
modules may change.
Start with [`Engine.open`](#engine). A [`Client`](#client) makes the same calls through the [daemon](daemon.md).
A result's `to_dict()` gives the JSON that `--json` prints and the daemon sends."""


def table(heading, rows):
    lines = [" | ".join(cell.replace("|", r"\|") for cell in row) for row in (heading, *rows)]
    return "\n".join([f"| {lines[0]} |", "|---" * len(heading) + "|", *(f"| {line} |" for line in lines[1:])])


def page(*blocks):
    return "\n\n".join(filter(None, blocks)) + "\n"


def link(name, heading=None):
    anchor = re.sub(r"[^\w -]", "", (heading or name).lower()).replace(" ", "-")
    return f"[`{name}`](#{anchor})"


def sentence(text):
    return text[0].upper() + text[1:].removesuffix(".") + "."


def plain(text):
    """Help text, with what Markdown would take for markup escaped, except in code."""
    return re.sub(r"(`[^`]*`)|[*<]", lambda found: found[1] or "\\" + found[0], text or "")


# The command line


def cli_page():
    parser = build_parser()
    commands = list(subcommands(parser))
    contents = [
        (link(each.prog.removeprefix("bethink "), each.prog), plain(each.description))
        for each in commands
        if each.prog.count(" ") == 1
    ]
    return page(
        "# Command reference",
        NOTICE,
        CLI_INTRO,
        table(("Command", "Does"), contents),
        "## Options of every command",
        "Except for `--version`, they may stand before the command or after it.",
        arguments_table(parser),
        *(block for each in commands for block in command_blocks(each, [parser, *commands])),
    )


def command_blocks(command, parsers):
    names = [name for each in parsers for name, chosen in choices(each).items() if chosen is command]
    usage = [spelled(action) for action in shown(command) if not action.option_strings or action.required]
    if choices(command):
        usage.append("{" + ",".join(choices(command)) + "} ...")
    yield f"{'#' * (command.prog.count(' ') + 1)} {command.prog}"
    aliases = "".join(f" Also called `{name}`." for name in names[1:])
    yield f"`{' '.join([command.prog, *usage])}`"
    yield sentence(plain(command.description)) + aliases if command.description else ""
    yield arguments_table(command)


def choices(parser):
    return next((each.choices for each in parser._actions if isinstance(each, argparse._SubParsersAction)), {})


def shown(parser):
    hidden = (argparse._SubParsersAction, argparse._HelpAction)
    return [each for each in parser._actions if not isinstance(each, hidden) and each.help != argparse.SUPPRESS]


def spelled(action):
    """Not argparse's own formatting, which differs between releases of Python."""
    value = action.metavar or ("{" + ",".join(action.choices) + "}" if action.choices else action.dest.upper())
    value = {0: "", "?": f"[{value}]", "*": f"[{value} ...]", "+": f"{value} ..."}.get(action.nargs, value)
    return f"{', '.join(action.option_strings)} {value}".strip()


def arguments_table(parser):
    def about(action):
        if isinstance(action, argparse._VersionAction):
            return "print the version"
        return plain((action.help or "") % vars(action))

    actions = sorted(shown(parser), key=lambda action: (bool(action.option_strings), action.dest == "json"))
    rows = [(f"`{spelled(each)}`", about(each)) for each in actions if each.option_strings or each.help]
    return table(("Argument", "Meaning"), rows) if rows else ""


# The library

SECTIONS = ("Entry points", "Options", "Results and other types", "Parts that you can replace", "Errors")


def api_page():
    exported = {name: getattr(bethink, name) for name in bethink.__all__}
    blocks = ["# API reference", NOTICE, API_INTRO, *operation_blocks()]
    for section in SECTIONS:
        members = {name: each for name, each in exported.items() if section_of(name, each) == section}
        if section == "Errors":
            rows = [(f"`{name}`", bases(each), summary(each)) for name, each in members.items()]
            blocks += [f"## {section}", table(("Error", "Is a", "Meaning"), rows)]
        elif members:
            blocks += [f"## {section}", ", ".join(map(link, members))]
            blocks += [block for name, each in members.items() for block in export_blocks(name, each)]
    return page(*blocks)


def operation_blocks():
    def code(text):
        return f"`{text}`" if text else ""

    rows = [
        (code(name), " and ".join(sorted(row.who)), code(row.path), code(row.tool), code(" ".join(row.words)))
        for name, row in OPERATIONS.items()
    ]
    return ["## Each call on each surface", table(("Call", "For", "Route", "MCP tool", "Command"), rows)]


def section_of(name, value):
    if name.removeprefix("Async") in (
        "Engine",
        "Memory",
        "Session",
        "Client",
        "Spaces",
        "Tokens",
    ) or inspect.isfunction(value):
        return "Entry points"
    if name.endswith("Options"):
        return "Options"
    if inspect.isclass(value) and issubclass(value, Exception):
        return "Errors"
    return "Parts that you can replace" if getattr(value, "_is_protocol", False) else "Results and other types"


def export_blocks(name, value):
    yield f"### {name}"
    if inspect.isfunction(value):
        yield f"`{name}{signature(value)}`"
        yield description(value)
    elif not inspect.isclass(value):
        kinds = (f"`{each.__name__ if inspect.isclass(each) else repr(each)}`" for each in typing.get_args(value))
        yield f"One of {', '.join(kinds)}."
    elif issubclass(value, enum.Enum):
        yield description(value)
        yield f"One of {', '.join(f'`{each.name}`' for each in value)}."
    else:
        yield description(value)
        attributes, calls = members_of(value)
        yield table(("Attribute", "Type", "Notes"), attributes) if attributes else ""
        yield "\n".join(calls)


def members_of(cls):
    """Rows for its fields and properties, and a list item for each method. Inherited ones are included."""
    attributes, calls = {}, {}
    for owner in reversed([each for each in ancestors(cls) if each.__module__.startswith("bethink")]):
        if owner.__module__ == "bethink.aio.calls":  # They are listed once, in their blocking form.
            continue
        attributes |= declared_fields(owner)
        for name, member in vars(owner).items():
            if name.startswith("_") and not (name == "__init__" and cls is bethink.Client):
                continue
            if isinstance(member, property | functools.cached_property):
                getter = getattr(member, "fget", None) or member.func
                attributes[name] = (f"`{name}`", f"`{getter.__annotations__['return']}`", summary(getter))
            elif inspect.isroutine(member) and name not in ("to_dict", "from_dict"):
                function = getattr(member, "__func__", member)
                called = cls.__name__ if name == "__init__" else name
                about = summary(function)
                calls[name] = f"- `{called}{signature(function)}`" + (f"<br>{about}" if about else "")
    return list(attributes.values()), list(calls.values())


def ancestors(cls):
    """A `TypedDict` has no bases at run time, so its source is asked."""
    if not typing.is_typeddict(cls):
        return cls.__mro__
    named = (getattr(inspect.getmodule(cls), ast.unparse(base), None) for base in source_of(cls)[0].bases)
    return [cls, *(each for base in filter(typing.is_typeddict, named) for each in ancestors(base))]


def source_of(cls):
    source = textwrap.dedent(inspect.getsource(cls))
    return ast.parse(source).body[0], source.splitlines()


def declared_fields(cls):
    """With the comment that ends each one's line."""
    node, lines = source_of(cls)
    rows = {}
    for each in node.body:
        if isinstance(each, ast.AnnAssign) and not each.target.id.startswith("_"):
            kind = ast.unparse(each.annotation)
            if not kind.startswith("ClassVar"):
                comment = lines[each.end_lineno - 1].partition("  # ")[2]
                rows[each.target.id] = (f"`{each.target.id}`", f"`{kind}`", plain(comment))
    return rows


def signature(function):
    """As the source spells it, without `self`."""
    node, _ = source_of(inspect.unwrap(function))
    node.args.args = [each for each in node.args.args if each.arg not in ("self", "cls")]
    arguments = re.sub(r", _\w+: [^,]+", "", ast.unparse(node.args))  # Private ones.
    arguments = re.sub(r"(?<=[\w\]])=", " = ", arguments)
    return f"({arguments})" + (f" -> {ast.unparse(node.returns)}" if node.name != "__init__" else "")


def summary(value):
    """Its docstring on one line, as a table or a list needs it."""
    return " ".join(description(value).split())


def description(value):
    text = value.__doc__ or ""
    if dataclasses.is_dataclass(value) or isinstance(value, enum.EnumType) or hasattr(value, "_fields"):
        text = ast.get_docstring(source_of(value)[0]) or ""  # Not the one that Python makes up.
    return plain(inspect.cleandoc(text))


def bases(cls):
    return ", ".join(f"`{each.__name__}`" for each in cls.__bases__)


def async_stub():
    """api/operations.py once more, with `async def` and `AsyncIterator`."""
    lines = [
        "# Made from api/operations.py by `python docs/make_reference.py`. Do not edit.",
        "# ruff: noqa",
        "# fmt: off",
    ]
    lines.append("from collections.abc import AsyncIterator")
    for node in ast.parse(inspect.getsource(operations)).body:
        if isinstance(node, ast.ImportFrom) and node.module not in ("__future__", "bethink.api.rows"):
            lines.append(ast.unparse(node))
        elif isinstance(node, ast.ClassDef):
            inherited = ", ".join(f"Async{each.id}" for each in node.bases if each.id != "Calls")
            lines += ["", f"class Async{node.name}{inherited and f'({inherited})'}:"]
            for call in (each for each in node.body if isinstance(each, ast.FunctionDef)):
                start, result = ("def", "Async") if call.name.endswith("_stream") else ("async def", "")
                lines.append(
                    f"    {start} {call.name}({ast.unparse(call.args)}) -> {result}{ast.unparse(call.returns)}:"
                )
                lines.append(f'        """{" ".join(ast.get_docstring(call).split())}"""')
    return "\n".join(lines) + "\n"


def pages():
    stub = Path(bethink.__file__).with_name("aio") / "calls.pyi"
    return {DOCS / "api.md": api_page(), DOCS / "cli.md": cli_page(), stub: async_stub()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8", newline="\n")
