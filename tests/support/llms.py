"""Language models and servers whose replies a test chooses."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer


class ScriptedLLM:
    """A word is a token, and a character is a piece of the reply. It records all that it is shown."""

    def __init__(self, reply="On Thursdays [1].", is_remote=False):
        self.reply, self.is_remote = reply, is_remote
        self.counted, self.prompts = [], []

    def count_tokens(self, messages):
        self.counted.append(messages)
        return sum(len(message["content"].split()) for message in messages)

    def generate(self, messages, **sampling):
        self.prompts.append(messages)
        self.sampling = sampling
        yield from self.reply

    @property
    def prompt(self):
        return self.prompts[-1][-1]["content"]


def event_stream(*pieces, finish_reason="stop"):
    choices = [{"delta": {"content": piece}} for piece in pieces] + [{"delta": {}, "finish_reason": finish_reason}]
    return ": keep-alive\n\n" + "".join(f"data: {json.dumps({'choices': [choice]})}\n\n" for choice in choices)


class _Chat(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers["Authorization"], None))
        self.send_error(404)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], body))
        if refused := next((words for name, words in self.server.refusals.items() if name in body), None):
            self.send_response(400)
            self.end_headers()
            self.wfile.write(json.dumps({"error": {"message": refused}}).encode())
            return
        self.send_response(self.server.status)
        self.send_header("Content-Type", self.server.content_type)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(self.server.body.encode())

    def log_message(self, *_):
        pass


@contextmanager
def chat_server():
    """It knows chat completions and nothing more. A test sets `status`, `content_type` and `body`."""
    with HTTPServer(("127.0.0.1", 0), _Chat) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        server.status, server.content_type, server.refusals = 200, "text/event-stream", {}
        server.body = event_stream("On Thursdays [", "1] [", "7].")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()
