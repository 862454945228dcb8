from harnesses.replay import Replay, ShellHooks
from support import logs


class ClaudeCode(ShellHooks, Replay):
    name = "claude-code"

    def write_log(self, prompt, command, reply):
        place = {"session": self.session, "cwd": self.project}
        records = [
            logs.claude(1, "user", prompt, **place),
            logs.claude_call(2, *self.shell(command), **place),
            logs.claude(3, "assistant", reply, **place),
        ]
        return logs.write(self.folder / f"{self.session}.jsonl", records)

    def shell(self, line):
        return "Bash", {"command": line}

    def meta(self, call_id):
        return {"claudecode/toolUseId": call_id}
