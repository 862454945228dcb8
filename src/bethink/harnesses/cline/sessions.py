from __future__ import annotations

import os
from typing import TYPE_CHECKING

from bethink.harnesses.sessions import Sessions, Shell, folders_of

if TYPE_CHECKING:
    from pathlib import Path

# The editor's terminal has the first, and the commands of the CLI and its hub the others. None names the session.
_IN_ITS_SHELL = ("CLINE_ACTIVE", "CLINE_CONNECTOR_CLI_LAUNCH", "CLINE_RUN_AS_HUB_DAEMON")


def data_folder() -> str:
    return os.environ.get("CLINE_DATA_DIR") or folders_of("CLINE_DIR", ".cline", "data")[0]


def log_folder() -> str:
    return os.environ.get("CLINE_SESSION_DATA_DIR") or os.path.join(data_folder(), "sessions")


def _subagent_logs(log: Path) -> list[Path]:
    if log.name != f"{log.parent.name}.messages.json":
        return []
    return sorted(each for each in log.parent.glob("*.messages.json") if each != log)


sessions = Sessions(
    lambda: Shell("cline", None) if any(map(os.environ.get, _IN_ITS_SHELL)) else None,
    shell_rank=2,
    mcp_keys=("", "threadId"),
    mcp_client="cline",
    resume="cline --id {}",
    log_folders=lambda: (log_folder(),),
    subagent_logs=_subagent_logs,
)
