import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from bethink.config import EmbedderConfig
from bethink.core.errors import ConfigError, ModelError
from bethink.models import load_embedder


class LetterCounter(BaseHTTPRequestHandler):
    """Embeds a text as its counts of a and b, and lists the results backwards, as the API allows."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], request))
        data = [
            {"index": i, "embedding": [text.count("a"), text.count("b")]} for i, text in enumerate(request["input"])
        ]
        status, body = self.server.reply or (200, json.dumps({"data": data[::-1]}))
        if self.server.troubles or len(data) > self.server.largest:
            status = self.server.troubles.pop() if self.server.troubles else 413
        self.send_response(status)
        self.send_header("Retry-After", "1")
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), LetterCounter) as running:
        running.requests, running.reply, running.troubles, running.largest = [], None, [], 100
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        yield running
        running.shutdown()


def embedder_at(port, **settings):
    return load_embedder(EmbedderConfig(model="letters", endpoint=f"http://127.0.0.1:{port}/v1/", **settings), None)


def test_vectors_come_back_in_the_order_of_the_texts(server, monkeypatch):
    monkeypatch.setenv("LETTERS_KEY", "sesame")
    embedder = embedder_at(server.server_port, api_key_env="LETTERS_KEY", query_prefix="q: ")
    assert embedder.embed_passages(["aa", "b"] * 20).tolist() == [[1, 0], [0, 1]] * 20
    assert embedder.embed_query("b").tolist() == [0, 1]
    path, authorization, request = server.requests[-1]
    assert (path, authorization) == ("/v1/embeddings", "Bearer sesame")
    assert (request["model"], request["input"]) == ("letters", ["q: b"])


def test_a_long_text_is_sent_whole_in_windows(server):
    text = "aaa " * 1000 + "bbb " * 1000
    vectors = embedder_at(server.server_port).embed_passages(["a", text, "b"])
    windows = server.requests[0][2]["input"][1:-1]
    assert len(windows) > 1 and "".join(windows) == text
    assert vectors == pytest.approx(np.array([[1, 0], [0.5**0.5] * 2, [0, 1]]))


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((401, "bad key\nsesame"), "answered 401"),
        ((302, ""), "answered 302"),
        ((200, "<html>"), "did not answer with embeddings"),
        ((200, '{"data": []}'), "one finite vector"),
        ((200, '{"data": [{"embedding": [NaN]}]}'), "one finite vector"),
    ],
)
def test_a_bad_answer_gets_one_line_without_the_key(server, monkeypatch, reply, cause):
    monkeypatch.setenv("LETTERS_KEY", "sesame")
    server.reply = reply
    with pytest.raises(ModelError, match=rf"\A.*{cause}.*\Z") as raised:
        embedder_at(server.server_port, api_key_env="LETTERS_KEY").embed_query("a")
    assert "sesame" not in str(raised.value) and len(server.requests) == 1


def test_a_busy_server_is_asked_again_a_few_times_and_when_it_says(server, monkeypatch):
    monkeypatch.setattr("bethink.models.server.time.sleep", (waits := []).append)
    server.troubles = [503, 429, 429]
    assert embedder_at(server.server_port).embed_passages(["a"]).tolist() == [[1, 0]] and waits == [1, 1, 2]
    server.troubles = [429] * 5
    with pytest.raises(ModelError, match="answered 429"):
        embedder_at(server.server_port).embed_passages(["a"])
    assert server.troubles == [429]


def test_a_refused_batch_is_halved_and_the_size_remembered(server):
    server.largest, embedder = 10, embedder_at(server.server_port)
    for _ in range(2):
        assert embedder.embed_passages(["aa", "b"] * 10).tolist() == [[1, 0], [0, 1]] * 10
    assert [len(request["input"]) for *_, request in server.requests] == [20, 10, 10, 10, 10]
    server.largest = 0
    with pytest.raises(ModelError, match="answered 413"):
        embedder.embed_passages(["a", "b"])


def test_a_server_that_is_down_or_a_missing_key_is_named():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(ModelError, match="cannot reach the embedding server"):
            embedder_at(deaf.getsockname()[1]).prepare()
        with pytest.raises(ModelError, match="UNSET_KEY holds no key"):
            embedder_at(deaf.getsockname()[1], api_key_env="UNSET_KEY").prepare()


@pytest.mark.parametrize(
    ("host", "remote"),
    [("localhost:1", False), ("[::1]", False), ("localhost.example", True), ("localhost@models.example", True)],
)
def test_only_loopback_is_not_remote(host, remote):
    assert load_embedder(EmbedderConfig(endpoint=f"http://{host}/v1"), None).is_remote is remote


@pytest.mark.parametrize("endpoint", ["localhost:11434", "file:///v1", "http://", "http://localhost:port"])
def test_a_malformed_endpoint_is_named_by_its_key(endpoint):
    with pytest.raises(ConfigError, match=r"embedder\.endpoint"):
        load_embedder(EmbedderConfig(endpoint=endpoint), None)
