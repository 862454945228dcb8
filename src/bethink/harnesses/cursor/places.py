"""Where Cursor keeps its files. The hook imports this."""

import glob
import os
import re
import sys

_MOST_LISTINGS = 200


def root() -> str:
    return os.path.join(os.path.expanduser("~"), ".cursor")


def editor_database() -> str:
    usual = {"darwin": "~/Library/Application Support", "win32": os.environ.get("APPDATA") or "~/AppData/Roaming"}
    folder = usual.get(sys.platform) or os.environ.get("XDG_CONFIG_HOME") or "~/.config"
    return os.path.join(os.path.expanduser(folder), "Cursor", "User", "globalStorage", "state.vscdb")


def transcripts_of(session: str) -> list[str]:
    """Its own, or the one that it has as a subagent."""
    folder, name = os.path.join(glob.escape(root()), "projects", "*", "agent-transcripts"), glob.escape(session)
    patterns = (f"{name}/{name}.jsonl", f"{name}.jsonl", f"*/subagents/{name}.jsonl")
    return next(filter(None, (glob.glob(os.path.join(folder, pattern)) for pattern in patterns)), [])


def folder_named(slug: str) -> str:
    """A project's name is its path with dashes for all but letters and digits, so only the disk can tell which."""
    drive = re.match(r"([A-Za-z])-", slug) if os.name == "nt" else None
    pending = [(f"{drive[1]}:\\", _dashed(slug[2:])) if drive else (os.sep, _dashed(slug))]
    for _ in range(_MOST_LISTINGS):
        if not pending:
            break
        folder, rest = pending.pop()
        if not rest:
            return folder
        try:
            names = sorted(os.listdir(folder))
        except OSError:
            continue
        for name in names:
            part, path = _dashed(name), os.path.join(folder, name)
            if part and rest.startswith(part) and os.path.isdir(path):
                pending.append((path, rest[len(part) :]))
    return ""


def _dashed(name: str) -> str:
    return "".join(f"{word}-" for word in re.findall("[A-Za-z0-9]+", name))
