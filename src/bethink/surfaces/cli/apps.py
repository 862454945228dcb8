"""add-text, texts, remove-text, add-messages and context."""

from __future__ import annotations

from bethink.core.wording import counted
from bethink.surfaces.cli.calls import add_call, flag
from bethink.surfaces.cli.common import Commands


def register(commands: Commands) -> None:
    add_call(
        commands,
        "add_text",
        "add text as a document that has no file",
        name="it replaces a text of this name",
        metadata='values that recall can filter by, as in {"team": "billing"}',
        sensitivity=flag("--class", "default: private", choices=("public", "private", "secret"), metavar=None),
        untrusted="an outsider may have written it",
    )
    add_call(commands, "texts", "list the texts that were added, the latest first", limit="default: 50")
    add_call(
        commands,
        "remove_text",
        "delete a text that was added",
        lambda removal, _: [f"Removed {counted(removal.passages, 'passage')}."],
    )
    add_call(
        commands,
        "add_messages",
        "store messages of the session that --session names",
        messages="a message in OpenAI's or Anthropic's shape",
        safe_tools=flag(help="a tool, or a glob of tools, that brings in no outside content", metavar="NAME"),
        strict="let every other tool taint, whatever its name",
    )
    add_call(
        commands,
        "context",
        "print what the session that --session names should know before a turn",
        prompt=flag(nargs="+"),
        max_characters="default: 4000",
        in_view="leave out the session's last N messages",
    )
