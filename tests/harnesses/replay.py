"""A harness without its program: its log, its hook payloads and its MCP calls, in the forms that it gives them."""

import itertools

from bethink.harnesses.registry import named
from bethink.surfaces.hooks import payloads
from bethink.surfaces.mcp.calls import Origin, ToolRequest
from bethink.surfaces.mcp.tools import by_name
from support import logs

WORDS = "We ship the quokka on Thursdays."
EARLIER_PROMPT = "Speed up the axolotl index."
EARLIER_REPLY = "The axolotl index now uses a covering key."


class Replay:
    """One session. The hooks here are those of a plugin, which sends bethink's own events."""

    name: str
    session = "5f0c1d2e-0000-4000-8000-000000000001"
    client = ""  # the name by which it greets an MCP server
    is_given_context = True  # False if its hooks cannot add to what the model reads

    def __init__(self, folder, project):
        self.folder, self.project = folder, str(project)

    def write_log(self, prompt, command, reply):
        """Within `folder`: the owner's prompt, one call of the shell, and the reply. Gives the log's path."""
        raise NotImplementedError

    def shell(self, line):
        """The tool's name and arguments."""
        return "bash", {"command": line}

    def tool_name(self, tool):
        """One of bethink's MCP tools, as its hooks name it."""
        return f"mcp__bethink__{tool}"

    def meta(self, call_id):
        """The `_meta` of an MCP call."""
        return {}

    def start(self):
        return self._event("session-start", source="startup")

    def prompt(self, text):
        return self._event("user-prompt-submit", userMessage=text)

    def before_tool(self, tool, arguments, call_id):
        return self._event("pre-tool", toolName=tool, toolInput=arguments, toolUseId=call_id)

    def stop(self, log):
        return self._event("stop", transcriptPath=str(log))

    def _event(self, name, **body):
        return {"event": name, "sessionKey": self.session, "project": self.project, **body}


class ShellHooks:
    """For a `Replay` whose hooks have Claude Code's form."""

    def start(self):
        return self._payload("SessionStart", source="startup")

    def prompt(self, text):
        return self._payload("UserPromptSubmit", prompt=text)

    def before_tool(self, tool, arguments, call_id):
        return self._payload("PreToolUse", tool_name=tool, tool_input=arguments, tool_use_id=call_id)

    def stop(self, log):
        return self._payload("Stop", transcript_path=str(log))

    def _payload(self, name, **more):
        return {"hook_event_name": name, "session_id": self.session, "cwd": self.project, **more}


class Player:
    """Hands a replay's payloads and calls to an engine, as the hook and the MCP server do."""

    def __init__(self, engine, replay):
        self._engine, self._replay, self._numbers = engine, replay, itertools.count(1)

    def hook(self, payload):
        """What the harness is told, as text."""
        harness = named(self._replay.name)
        event = payloads.event_of(payload, harness)
        return str(harness.hook.output_for(payload, self._engine.hooks.handle(*event)))

    def shell(self, line):
        return self.hook(self._replay.before_tool(*self._replay.shell(line), self._call_id()))

    def tool(self, name, **arguments):
        call_id, tool = self._call_id(), by_name()[name]
        self.hook(self._replay.before_tool(self._replay.tool_name(name), arguments, call_id))
        origin = Origin(self._replay.client or self._replay.name, "connection", self._replay.meta(call_id))
        return ToolRequest(tool, arguments, origin, compact=True).run(self._engine).text

    def _call_id(self):
        return f"{self._replay.session}-{next(self._numbers)}"


def work_of_another_harness(engine, harness, project):
    if harness == "codex":
        turns = enumerate([("user", EARLIER_PROMPT), ("assistant", EARLIER_REPLY)])
        records = [logs.claude(second, role, text, cwd=str(project)) for second, (role, text) in turns]
    else:
        header = logs.codex(0, "session_meta", id="x-1", timestamp=logs.iso(0), cwd=str(project))
        records = [header, logs.codex_prompt(1, EARLIER_PROMPT), logs.codex_message(2, "assistant", EARLIER_REPLY)]
    engine.add(logs.write(engine.workspace.with_name("earlier") / "log.jsonl", records))
