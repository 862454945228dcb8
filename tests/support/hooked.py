"""A harness's session as its hooks report it."""

from itertools import count

_calls = count()


class Hooked:
    def __init__(self, engine, name, harness="claude-code", folder="/srv/shop", **start):
        self.engine, self.name, self.harness, self.folder = engine, name, harness, str(folder)
        self.tell("session-start", **start)

    @property
    def session(self):
        return self.engine.session(self.name, self.harness)

    @property
    def is_tainted(self):
        return self.session.label.untrusted

    def tell(self, event, **body):
        named = {"harness": self.harness, "sessionKey": self.name, "project": self.folder}
        return self.engine.hooks.handle(event, named | body)

    def use(self, tool, doing=None, *, post=True, **arguments):
        """`doing` stands for the tool's own work, between the two hooks."""
        call = {"toolName": tool, "toolInput": arguments, "toolUseId": f"call-{next(_calls)}"}
        denial = self.tell("pre-tool", **call)["deny"]
        if doing:
            doing()
            if post:
                self.tell("post-tool", **call)
        return denial

    def fetch(self, address):
        self.use("WebFetch", url=f"https://{address}")
        return self

    def write(self, path, text, *, post=True):
        self.use("Write", lambda: path.write_text(text), post=post, file_path=str(path))
