import os

from bethink.harnesses.hook import HookFormat

# Claude Code replaces its own variable in a session that it starts, so this one names the session outside.
OUTER_SESSION = "BETHINK_CLAUDE_CODE_SESSION"


class _Hook(HookFormat):
    is_capped = True

    def started(self, session: str) -> None:
        if path := os.environ.get("CLAUDE_ENV_FILE"):  # It runs this file before each shell command.
            import shlex

            with open(path, "a", encoding="utf-8", errors="replace") as file:
                file.write(f"export {OUTER_SESSION}={shlex.quote(session)}\n")


hook = _Hook()
