import os

from bethink.harnesses.hook import CONTEXT_CAP, HookFormat


class _Hook(HookFormat):
    is_capped = True

    def claims(self, payload: dict[str, object]) -> bool:
        log = payload.get("transcript_path", "")
        is_rollout = "model" in payload if log is None else os.path.basename(str(log)).startswith("rollout-")
        return is_rollout or "turn_id" in payload

    def excess(self, context: str) -> int:
        """Codex allows 2,500 tokens, which it reckons at four bytes each."""
        return len(context.encode(errors="replace")) - CONTEXT_CAP


hook = _Hook()
