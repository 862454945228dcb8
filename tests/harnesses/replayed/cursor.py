import json

from harnesses.replay import Replay
from support import logs


def asked(words, before="<timestamp>Monday, Mar 2, 2026, 4:00 AM (UTC-5)</timestamp>\n"):
    return {"role": "user", "message": {"content": [_text(f"{before}<user_query>\n{words}\n</user_query>")]}}


def replied(words):
    return {"role": "assistant", "message": {"content": [_text(f"{words}\n\n[REDACTED]")]}}


def called(tool, arguments):
    return {"role": "assistant", "message": {"content": [{"type": "tool_use", "name": tool, "input": arguments}]}}


def _text(text):
    return {"type": "text", "text": text}


class Cursor(Replay):
    name, client = "cursor", "cursor-vscode"

    def write_log(self, prompt, command, reply):
        return self.write_transcript(asked(prompt), called(*self.shell(command)), replied(reply))

    def write_transcript(self, *lines):
        folder = self.folder / self.project.strip("/").replace("/", "-") / "agent-transcripts" / self.session
        return logs.write(folder / f"{self.session}.jsonl", [*lines, {"type": "turn_ended", "status": "success"}])

    def shell(self, line):
        return "Shell", {"command": line}

    def start(self):
        return self.payload("sessionStart", session_id=self.session, composer_mode="agent")

    def prompt(self, text):
        return self.payload("beforeSubmitPrompt", prompt=text, attachments=[])

    def before_tool(self, tool, arguments, call_id):
        if not tool.startswith("mcp__"):
            return self.payload("preToolUse", tool_name=tool, tool_input=arguments, tool_use_id=call_id)
        _, server, name = tool.split("__")
        call = {"tool_name": name, "tool_input": json.dumps(arguments), "mcp_server_name": server}
        return self.payload("beforeMCPExecution", **call)

    def stop(self, log):
        return self.payload("stop", status="completed", transcript_path=str(log))

    def payload(self, name, **more):
        common = {"conversation_id": self.session, "cursor_version": "3.2.0", "workspace_roots": [self.project]}
        return {"hook_event_name": name, "transcript_path": None, **common, **more}
