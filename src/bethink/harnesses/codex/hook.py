import os

from bethink.harnesses.hook import HookFormat


class _Hook(HookFormat):
    def claims(self, payload: dict[str, object]) -> bool:
        log = payload.get("transcript_path", "")
        is_rollout = "model" in payload if log is None else os.path.basename(str(log)).startswith("rollout-")
        return is_rollout or "turn_id" in payload


hook = _Hook()
