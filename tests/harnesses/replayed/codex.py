from harnesses.replay import Replay, ShellHooks
from support import logs


class Codex(ShellHooks, Replay):
    name = "codex"

    def write_log(self, prompt, command, reply):
        records = [
            logs.codex(0, "session_meta", id=self.session, timestamp=logs.iso(0), cwd=self.project),
            logs.codex_prompt(1, prompt),
            *logs.codex_exchange(2, "exec_command", {"cmd": command}, ""),
            logs.codex_message(3, "assistant", reply),
        ]
        return logs.write(self.folder / f"rollout-{self.session}.jsonl", records)

    def shell(self, line):
        return "Bash", {"command": line}

    def meta(self, call_id):
        return {"callId": call_id, "threadId": self.session}
