"""The harnesses whose plugin sends bethink's own events."""

from harnesses.replay import Replay
from support import logs, plugin_logs
from support.plugin_logs import cline_call, cline_message, cline_prompt, opencode_message, opencode_tool, pi_call


class _PluginTools:
    def tool_name(self, tool):
        return f"bethink_{tool.removeprefix('memory_')}"

    def meta(self, call_id):
        return {"threadId": self.session}


class OpenCode(_PluginTools, Replay):
    name, session = "opencode", "ses_d3d5f1643ffeTTKWSPIDu9LhKH"

    def write_log(self, prompt, command, reply):
        messages = [
            opencode_message(1, "user", f'"{prompt}"'),
            opencode_message(2, "assistant", {"type": "step-start"}, opencode_tool(*self.shell(command), exit=0)),
            opencode_message(3, "assistant", reply, {"type": "step-finish", "reason": "stop"}),
        ]
        return plugin_logs.write_opencode(self.folder / "opencode.db", self.session, messages, directory=self.project)


class Pi(_PluginTools, Replay):
    name = "pi"

    def write_log(self, prompt, command, reply):
        entries = [
            logs.openclaw(1, "user", prompt),
            logs.openclaw(2, "assistant", [pi_call(*self.shell(command))]),
            logs.openclaw(3, "assistant", reply),
        ]
        return plugin_logs.write_pi(self.folder, self.session, entries, cwd=self.project)


class Cline(_PluginTools, Replay):
    name, session = "cline", "1798561676078_lt3fe"

    def write_log(self, prompt, command, reply):
        ran = cline_call(2, *self.shell(command), [{"query": command, "result": "", "success": True}])
        messages = [cline_prompt(1, prompt), *ran, cline_message(4, "assistant", reply)]
        return plugin_logs.write_cline(self.folder, self.session, messages, cwd=self.project)

    def shell(self, line):
        return "run_commands", {"commands": [line]}

    def prompt(self, text):
        return super().prompt(f'<user_input mode="act">{text}</user_input>')
