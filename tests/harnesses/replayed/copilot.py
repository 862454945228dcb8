"""In the forms that Copilot CLI 1.0.102 gave them."""

from harnesses.replay import Replay
from support import logs


def event(number, kind, agent=None, **data):
    marks = {"id": f"00000000-0000-4000-8000-{round(number * 10):012}", "timestamp": logs.iso(number), "parentId": None}
    return {"type": kind, "data": data, **({"agentId": agent} if agent else {}), **marks}


def prompt(number, text, **more):
    sent = f"<current_datetime>{logs.iso(number)}</current_datetime>\n\n{text}"
    return event(number, "user.message", **{"content": text, "transformedContent": sent, **more})


def reply(number, text, **more):
    return event(number, "assistant.message", content=text, toolRequests=[], **more)


def exchange(number, tool, arguments, output, agent=None, **more):
    call = {"toolCallId": f"toolu_{number}", "agent": agent}
    return [
        event(number, "tool.execution_start", toolName=tool, arguments=arguments, **call, **more),
        event(number + 0.5, "tool.execution_complete", success=True, result={"content": output}, **call),
    ]


def printed(output, status=0):
    return f"{output}\n<shellId: 1 completed with exit code {status}>"


class Copilot(Replay):
    name, client = "copilot", "copilot-cli"

    def write_log(self, words, command, answer):
        return self.write(prompt(1, words), *exchange(2, *self.shell(command), printed("")), reply(3, answer))

    def write(self, *records):
        start = event(0, "session.start", sessionId=self.session, version=1, context={"cwd": self.project})
        return logs.write(self.folder / self.session / "events.jsonl", [start, *records])

    def tool_name(self, tool):
        return f"bethink-{tool}"

    def meta(self, call_id):
        return {"progressToken": 1}

    def start(self):
        return self.payload(source="new", initialPrompt="Hello")

    def prompt(self, text):
        return self.payload(prompt=text, transformedPrompt=prompt(0, text)["data"]["transformedContent"])

    def before_tool(self, tool, arguments, call_id):
        return self.payload(toolName=tool, toolArgs=arguments)

    def after_command(self, line, output, status):
        result = {"resultType": "success", "textResultForLlm": printed(output, status)}
        return self.before_tool(*self.shell(line), "") | {"toolResult": result}

    def stop(self, log):
        return self.payload(transcriptPath=str(log), stopReason="end_turn", stop_hook_active=False)

    def payload(self, **more):
        return {"sessionId": self.session, "timestamp": 1798561682716, "cwd": self.project, **more}
