"""In the forms that Gemini CLI 0.72 gave them."""

from harnesses.replay import Replay
from support import logs


def uuid(number):
    return f"00000000-0000-4000-8000-{number:012}"


def header(session=Replay.session, kind="main", **more):
    return {"sessionId": session, "projectHash": "2b24de10", "startTime": logs.iso(0), "kind": kind, **more}


def user(number, *parts, **more):
    content = [{"text": each} if isinstance(each, str) else each for each in parts]
    return {"id": uuid(number), "timestamp": logs.iso(number), "type": "user", "content": content, **more}


def reply(number, text, **more):
    return user(number) | {"type": "gemini", "content": text, "thoughts": [], "model": "gemini-2.5-flash", **more}


def exchange(number, tool, arguments, output, seconds=0.5):
    """The message is logged three times, and the result twice."""
    call = {
        "id": f"{tool}__{number}",
        "name": tool,
        "args": arguments,
        "status": "scheduled",
        "timestamp": logs.iso(number),
    }
    result = {"functionResponse": {"id": call["id"], "name": tool, "response": {"output": output}}}
    end = logs.iso(number + seconds)
    return [
        reply(number, ""),
        {"$set": {"lastUpdated": logs.iso(number)}},
        reply(number, "", toolCalls=[call]),
        reply(number, "", toolCalls=[call | {"status": "success", "result": [result], "timestamp": end}]),
        user(number, result) | {"id": uuid(1000 + number), "timestamp": end},
    ]


def printed(output, status=0):
    code = f"Exit Code: {status}\n" if status else ""
    return f"<untrusted_context>\nOutput: {output}\n{code}Process Group PGID: 22386\n</untrusted_context>"


class Gemini(Replay):
    name, client = "gemini", "gemini-cli-mcp-client"

    def write_log(self, prompt, command, answer):
        added = "<hook_context>&lt;bethink-memory&gt;\nA note.\n&lt;/bethink-memory&gt;</hook_context>"
        return self.write(
            header(),
            user(0, "<session_context>\nThis is the Gemini CLI.\n</session_context>"),
            user(1, prompt, added, displayContent=[{"text": prompt}]),
            *exchange(2, *self.shell(command), printed("(empty)")),
            reply(3, answer),
        )

    def write(self, *records):
        log = logs.write(self.folder / "shop" / "chats" / f"session-2026-12-29T16-28-{self.session[:8]}.jsonl", records)
        (log.parents[1] / ".project_root").write_text(self.project)
        return log

    def shell(self, line):
        return "run_shell_command", {"command": line}

    def tool_name(self, tool):
        return f"mcp_bethink_{tool}"

    def meta(self, call_id):
        return {"progressToken": "4692f5ca-ac55-47ed-863b-9521b721240e"}

    def start(self):
        return self.payload("SessionStart", source="startup")

    def prompt(self, text):
        return self.payload("BeforeAgent", prompt=text)

    def before_tool(self, tool, arguments, call_id):
        _, *names = tool.split("_", 2)
        mcp = {"mcp_context": {"server_name": names[0], "tool_name": names[1]}} if tool.startswith("mcp_") else {}
        return self.payload("BeforeTool", tool_name=tool, tool_input=arguments, **mcp)

    def after_command(self, line, output, status):
        response = {"llmContent": printed(output, status), "returnDisplay": output}
        return self.before_tool(*self.shell(line), "") | {"hook_event_name": "AfterTool", "tool_response": response}

    def stop(self, log):
        return self.payload("AfterAgent", transcript_path=str(log), prompt_response="Done.", stop_hook_active=False)

    def payload(self, name, **more):
        common = {"session_id": self.session, "transcript_path": "", "cwd": self.project, "timestamp": logs.iso(0)}
        return common | {"hook_event_name": name, **more}
