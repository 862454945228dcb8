"""Which folder a session worked in. Its log has only a hash of the path."""

from __future__ import annotations

import hashlib
import re
from pathlib import Path

from bethink.harnesses.logs import fields
from bethink.harnesses.logs.beside import object_in, text_in

_WORKSPACE = re.compile(r"\*\*Workspace Directories:\*\*\n +- (.+)|I'm currently working in the directory: (.+)")


def folder_beside(log: Path, path_hash: str) -> str:
    """From the file beside `chats`, or else from the list of all projects, which also has those of older logs."""
    project = next((folder.parent for folder in log.parents[:2] if folder.name == "chats"), None)
    if project is None:
        return ""
    if marked := text_in(project / ".project_root").strip():
        return marked
    known = fields.table(object_in(project.parent.parent / "projects.json").get("projects"))
    return next((each for each in known if hashlib.sha256(each.encode(errors="replace")).hexdigest() == path_hash), "")


def folder_named_in(session_context: str) -> str:
    found = _WORKSPACE.search(session_context)
    return (found[1] or found[2]).strip() if found else ""
