"""How a harness names its sessions: to a shell's commands, to an MCP server, and to its owner."""

from __future__ import annotations

import glob
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pathlib import Path


class Shell(NamedTuple):
    harness: str
    session: str | None  # None where the harness does not say
    logs: tuple[str, ...] = ()


class Sessions(NamedTuple):
    shell: Callable[[], Shell | None] = lambda: None  # its shell, if the environment shows that this process is in one
    shell_rank: int = 1  # Within the shells of several harnesses, a command acts as the session of the lowest.
    runs_hooks_in_shell: bool = True  # If not, a hook that finds itself in its shell is a second session's.
    tells_of_compactions: bool = True  # If its hooks do not, identity is given again once its log shows one.
    names_parents: bool = True  # If not, only the place of a subagent's log shows that its events are a subagent's.
    outer_variable: str = ""  # in a hook's environment, the session from whose shell this one was started
    # Where a call's `_meta` has the call's id, and the session's. With neither, a call is known by its arguments.
    mcp_keys: tuple[str, str] = ("", "")
    mcp_client: str | None = None  # the one client that the keys count for, if another harness has the same
    mcp_additions: tuple[str, ...] = ()  # arguments that it adds to every tool for its own use, and passes on
    resume: str = ""  # a command, with {} for the session
    resumes_in_folder: bool = True
    one_a_log: bool = False  # A file is one session's, whatever earlier ids a resumed one repeats.
    log_folders: Callable[[], tuple[str, ...]] = tuple  # where it writes its logs on this machine
    notes_repository: bool = False  # at the start of each log
    subagent_name: Callable[[str, str], str] = lambda session, agent: agent
    subagent_logs: Callable[[Path], list[Path]] = lambda log: []
    is_spilled_output: Callable[[str], bool] = lambda folder: False  # Tools' output is no document of the owner's.
    is_own_memory: Callable[[str], bool] = lambda path: False  # a file that it keeps for its later sessions
    is_loaded_at_start: Callable[[str, str, list[str]], bool] = lambda path, log, folders: False


def folders_of(variable: str, folder: str, *names: str) -> tuple[str, ...]:
    """In the folder that the variable names, or else in `folder` in the home folder."""
    root = os.environ.get(variable) or os.path.join(os.path.expanduser("~"), folder)
    return tuple(os.path.join(root, name) for name in names)


def logs_of(session: str | None, variable: str, folder: str, pattern: str) -> tuple[str, ...]:
    root = glob.escape(*folders_of(variable, folder, ""))
    return tuple(glob.glob(os.path.join(root, pattern.format(glob.escape(session))))) if session else ()


sessions = Sessions()
