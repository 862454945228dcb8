"""Part the owner's words from all else that Gemini CLI files under "user"."""

from __future__ import annotations

import re

from bethink.harnesses.gemini.calls import SHELL
from bethink.harnesses.logs.events import Called, ContextAdded, Event
from bethink.harnesses.logs.markup import inside, opening_tag, prompt_events, split_elements

_SNAPSHOT, _SNAPSHOT_END = "<state_snapshot>", "</state_snapshot>"
SESSION_CONTEXT = ("<session_context>", "This is the Gemini CLI. We are setting up the context")

_HOOK_CONTEXT = opening_tag("hook_context")
_SURROUNDINGS = opening_tag("session_context")
_REFERENCED = "--- Content from referenced files ---"
_REFERENCE = re.compile(r"^Content from @(.{1,4096}):$", re.MULTILINE)
_RESOURCE = re.compile(r"([\w.-]{2,}):\S")  # SERVER:URI. One letter is a drive.
_OWN_COMMAND = re.compile(r"I ran the following shell command:\s*```sh\n(.*?)\n```", re.DOTALL)
_EDITOR = ("Here is the user's editor context", "Here is a summary of changes in the user's editor context")
_EDITED_FILE = re.compile(r'"path": "([^"\n]+)"')
_STEERING = ("User steering update:\n", "User hints:\n")
_NOTICES = (
    *SESSION_CONTEXT,
    "I ran the following shell command:",
    "Background execution update:",
    "System: Potential loop detected.",
    "System: Please continue.",
    "User has manually exited Plan Mode.",
    "Plan approved. Switching to",
    "You have stopped calling tools without finishing.",
)


def hook_context_in(text: str) -> tuple[str, list[Event]]:
    """The rest of the text, and what hooks added to it."""
    rest, added = split_elements(text, _HOOK_CONTEXT)
    return rest, [ContextAdded(each.replace("&lt;", "<").replace("&gt;", ">")) for each in added]


def is_summary(text: str) -> bool:
    """The model that writes one may think aloud before it, or add a remark after it."""
    return text.lstrip().startswith(_SNAPSHOT) or (_SNAPSHOT in text and text.rstrip("` \n").endswith(_SNAPSHOT_END))


def submitted(prompt: str) -> list[Event]:
    typed, _, files = prompt.partition(_REFERENCED)
    words, added = hook_context_in(typed)
    if _SURROUNDINGS.match(words):  # They may share a message with the first prompt.
        words, surroundings = split_elements(words, _SURROUNDINGS)
        added += map(ContextAdded, surroundings)
    if own := _OWN_COMMAND.match(words):
        command = re.sub(r"\\([\\`])", r"\1", own[1])
        return [*added, Called(SHELL, {"command": command}, indexed=False), ContextAdded(words)]
    if words.startswith(_EDITOR):
        return [*added, ContextAdded(paths=tuple(_EDITED_FILE.findall(words)) if '"selectedText"' in words else ())]
    if words.startswith(_NOTICES) or words == "Please continue." or is_summary(words):
        return [*added, ContextAdded(words)]
    if words.startswith(_STEERING):
        words = inside(words, "user_input")
    return [*added, *prompt_events(words), *_referenced(files)]


def _referenced(files: str) -> list[Event]:
    names = _REFERENCE.findall(files)
    servers = tuple(f"mcp:{found[1].lower()}" for found in map(_RESOURCE.match, names) if found)
    outside = "read a resource of an MCP server" if servers else ""
    return [ContextAdded(files, tuple(names), outside, servers)] if files else []
