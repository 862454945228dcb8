"""Who runs a command: the owner, or an agent through its harness's shell. Harnesses say so in the environment."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from bethink.errors import RefusedError


class Shell(NamedTuple):
    harness: str
    session: str | None  # None where the harness does not say
    logs: tuple[str, ...] = ()


def surrounding_shells() -> list[Shell]:
    """Empty in the owner's terminal. There are several where one harness was started from another's shell."""
    return list(_shells(os.environ))


def require_owner(what: str, *, acting_as: str | None = None) -> None:
    if shells := surrounding_shells():
        raise RefusedError(
            f"{what} is for the owner alone, and this is a shell of {shells[0].harness}: "
            "ask the owner to run it in their own terminal"
        )
    if acting_as is not None:
        raise RefusedError(f"{what} is for the owner alone, and --session acts as a session: leave --session out")


def _shells(environment: Mapping[str, str]) -> Iterator[Shell]:
    def logs(variable: str, folder: str, pattern: str, session: str | None) -> tuple[str, ...]:
        root = glob.escape(environment.get(variable) or os.path.join(os.path.expanduser("~"), folder))
        return tuple(glob.glob(os.path.join(root, pattern.format(glob.escape(session))))) if session else ()

    session = environment.get("CODEX_THREAD_ID") or None
    if session or environment.get("CODEX_SANDBOX") or environment.get("CODEX_SANDBOX_NETWORK_DISABLED"):
        yield Shell("codex", session, logs("CODEX_HOME", ".codex", "sessions/*/*/*/rollout-*-{}.jsonl", session))
    session = environment.get("CLAUDE_CODE_SESSION_ID") or None
    if session or environment.get("CLAUDECODE"):
        yield Shell("claude-code", session, logs("CLAUDE_CONFIG_DIR", ".claude", "projects/*/{}.jsonl", session))
    if environment.get("OPENCLAW_SHELL", "") not in ("", "tui-local"):  # The last is a command that the owner typed.
        yield Shell("openclaw", None)
