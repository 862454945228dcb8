"""Hermes' folder, and whom it takes for the owner. The hook imports this."""

import os

_AT_THE_KEYBOARD = ("", "cli", "tui", "desktop", "local", "acp", "api_server")
_BY_ITSELF = ("subagent", "cron", "curator", "kanban", "tool")


def home() -> str:
    if given := os.environ.get("HERMES_HOME", "").strip():
        return os.path.abspath(os.path.expanduser(given))
    if os.name == "nt":
        return os.path.join(os.environ.get("LOCALAPPDATA") or os.path.expanduser("~/AppData/Local"), "hermes")
    return os.path.expanduser("~/.hermes")


def speaker_on(platform: str, sender: str, owners: list[str]) -> str:
    """Hermes knows who may write to it on a chat platform, but not which of them is the owner."""
    if platform in _BY_ITSELF:
        return "harness"
    return "owner" if platform in _AT_THE_KEYBOARD or f"{platform}:{sender}" in owners else "other"


def owners_in(folder: str) -> list[str]:
    """The owner's accounts as PLATFORM:ID, from `plugins.entries.bethink.owners` in Hermes' config."""
    import yaml

    try:
        with open(os.path.join(folder, "config.yaml"), "rb") as file:
            text = file.read()
        owners = yaml.safe_load(text)["plugins"]["entries"]["bethink"]["owners"] if b"owners" in text else []
    except (OSError, ValueError, RecursionError, yaml.YAMLError, LookupError, TypeError):
        return []
    return list(map(str, owners if isinstance(owners, list) else [owners]))
