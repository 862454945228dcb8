"""The hook's command line, read without argparse: that is slow to import, and its exit status 2 blocks a prompt."""

from __future__ import annotations

import os

from bethink.harnesses.registry import name_meant_by
from bethink.surfaces import PLACE_OPTIONS
from bethink.workspace import daemon_address

DEFAULT_DEADLINE_SECONDS = 2.0  # that of InjectionConfig, which is slow to import too


class Options:
    def __init__(self, argv: list[str]) -> None:
        """An argument that is not understood goes into `unknown`, since the event must not be lost over it."""
        self.harness: str | None = None
        self.unknown: list[str] = []
        self._values: dict[str, str] = {}
        words = iter(argv)
        for word in words:
            flag, has_value, value = word.partition("=")
            if flag in PLACE_OPTIONS:
                self._values[flag] = value if has_value else next(words, "")
                if not self._values[flag] or (self._values[flag] == "hook" and argv.count("hook") == 1):
                    raise ValueError(f"{flag} needs a value")
            elif harness := name_meant_by(word):
                self.harness = harness
            elif word not in ("hook", "-v", "--verbose"):
                self.unknown.append(word)
        self.workspace = _workspace(self._values.pop("--workspace", None))
        if (space := self._values.pop("--space", None)) is not None:
            self.workspace = _space(self.workspace, space)
        daemon_address.require_not_deleted(self.workspace)
        self.config, self.model_cache = self._values.get("--config"), self._values.get("--model-cache")

    @property
    def for_daemon(self) -> list[str]:
        return [word for flag, path in self._values.items() for word in (flag, os.path.abspath(path))]

    @property
    def deadline_seconds(self) -> float:
        """The config is parsed only if it may set one. What is wrong with it is reported by the work itself."""
        path = self.config or os.path.join(self.workspace, "config.toml")
        try:
            with open(path, "rb") as file:
                lines = file.read().replace(b"\0", b"").splitlines()
        except OSError:
            return DEFAULT_DEADLINE_SECONDS
        if not any(b"deadline_seconds" in line.partition(b"#")[0] for line in lines):
            return DEFAULT_DEADLINE_SECONDS
        from bethink.config import Config
        from bethink.core.errors import ConfigError

        try:
            return Config.load(path).injection.deadline_seconds
        except ConfigError:
            return DEFAULT_DEADLINE_SECONDS


def _space(workspace: str, name: str) -> str:
    from pathlib import Path

    from bethink.workspace.space_records import SpaceRecords

    records = SpaceRecords(Path(workspace))
    if (record := records.find(name)) is None:  # A hook that outlives a deleted space must not make it anew.
        raise ValueError(f"no space is named {name!r:.80}")
    return str(records.folder(record))


def _workspace(given: str | None) -> str:
    if folder := given or os.environ.get("BETHINK_WORKSPACE"):
        return os.path.realpath(os.path.expanduser(folder))
    import platformdirs

    return os.path.realpath(platformdirs.user_data_dir("bethink", appauthor=False))
