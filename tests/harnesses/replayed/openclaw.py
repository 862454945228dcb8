from harnesses.replay import Replay
from support import logs


class OpenClaw(Replay):
    name = "openclaw"

    def write_log(self, prompt, command, reply):
        call = {"type": "toolCall", "id": "c1", "name": "exec", "arguments": {"command": command}}
        records = [
            logs.openclaw_header(self.session, cwd=self.project),
            logs.openclaw(1, "user", prompt),
            logs.openclaw(2, "assistant", [call]),
            logs.openclaw(3, "assistant", reply),
        ]
        return logs.write(self.folder / f"{self.session}.jsonl", records)

    def shell(self, line):
        return "exec", {"command": line}

    def tool_name(self, tool):
        return f"bethink_{tool.removeprefix('memory_')}"

    def meta(self, call_id):
        return {"callId": call_id, "threadId": self.session}
