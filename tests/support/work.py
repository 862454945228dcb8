"""Coding sessions in a repository, written as Claude Code's logs, and the hooks that follow them."""

from contextlib import contextmanager
from dataclasses import replace
from itertools import count

from bethink import Engine
from support import logs
from support.fakes import WordEmbedder


def repository(folder, remote="acme/shop"):
    (folder / ".git").mkdir(parents=True)
    (folder / ".git" / "config").write_text(f'[remote "origin"]\nurl = git@github.com:{remote}.git\n')
    return folder


class Work:
    def __init__(self, engine, root):
        self.engine, self.root = engine, root
        self.shop = repository(root / "shop")
        self.clock = count(0, 2)

    def log(self, session, **more):
        return Log(self, {"session": session, "cwd": str(self.shop)} | more)

    def tell(self, name, session, **body):
        event = {"harness": "claude-code", "sessionKey": session, "project": str(self.shop)}
        return self.engine.hooks.handle(name, event | body)

    def start(self, session, **body):
        return self.tell("session-start", session, **body)["inject"]


@contextmanager
def reconfigured(work, **injection):
    before = work.engine
    config = replace(before.config, injection=replace(before.config.injection, **injection))
    with Engine.open(work.root / "workspace", config=config, embedder=WordEmbedder()) as work.engine:
        yield
    work.engine = before


class Log:
    def __init__(self, work, more):
        self.work, self.more, self.records = work, more, []

    def asks(self, text):
        self.records.append(logs.claude(next(self.work.clock), "user", text, **self.more))
        return self

    def says(self, text):
        self.records.append(logs.claude(next(self.work.clock), "assistant", text, **self.more))
        return self

    def calls(self, tool, arguments, result="", failed=False):
        second = next(self.work.clock)
        call = logs.claude_call(second, tool, arguments, **self.more)
        self.records += [call, logs.claude_result(second + 1, result, failed, **self.more)]
        return self

    def edits(self, path, error=""):
        return self.calls("Edit", {"file_path": f"{self.more['cwd']}/{path}"}, error, bool(error))

    def runs(self, command, error="", printed="", **more):
        return self.calls(
            "Bash", {"command": command, **more}, f"Exit code 1\n{error}" if error else printed, bool(error)
        )

    def fetches(self):
        return self.calls("WebFetch", {"url": "https://example.org/"}, "A page.")

    def titled(self, title):
        self.records.append({"type": "ai-title", "aiTitle": title, "sessionId": self.more["session"]})
        return self

    def write(self):
        name = self.more["session"] + self.more.get("agentId", "")
        return logs.write(self.work.root / "logs" / f"{name}.jsonl", self.records)

    def read(self):
        self.work.engine.add(self.write().parent, embed=False)
