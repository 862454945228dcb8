"""Who runs a command: the owner, or an agent through its harness's shell. Harnesses say so in the environment."""

from __future__ import annotations

from bethink.core.errors import RefusedError
from bethink.harnesses.registry import HARNESSES
from bethink.harnesses.sessions import Shell


def surrounding_shells() -> list[Shell]:
    """Empty in the owner's terminal. There are several where one harness was started from another's shell."""
    ranked = sorted((each.sessions for each in HARNESSES.values()), key=lambda sessions: sessions.shell_rank)
    return [shell for sessions in ranked if (shell := sessions.shell())]


def require_owner(what: str, *, acting_as: str | None = None) -> None:
    if shells := surrounding_shells():
        raise RefusedError(
            f"{what} is for the owner alone, and this is a shell of {shells[0].harness}: "
            "ask the owner to run it in their own terminal"
        )
    if acting_as is not None:
        raise RefusedError(f"{what} is for the owner alone, and --session acts as a session: leave --session out")
