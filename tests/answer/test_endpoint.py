import json
import socket

import pytest

from bethink import ConfigError, ModelError
from bethink.config import AnswerConfig
from bethink.models.llm import load_llm
from support.folders import write
from support.llms import chat_server, event_stream

WHEN = "when do we deploy the shop?"


def test_a_server_that_only_chats_gets_the_text_once_with_the_key_and_settings(open_with, server, monkeypatch):
    monkeypatch.setenv("CHAT_KEY", "sesame")
    engine = open_with(endpoint=f"{server.url}/v1/", model="tiny", api_key_env="CHAT_KEY", seed=3)
    assert engine.ask(WHEN).text == "On Thursdays [1]."
    ((path, authorization, body),) = [request for request in server.requests if request[2]]
    assert (path, authorization) == ("/v1/chat/completions", "Bearer sesame")
    assert (body["model"], body["seed"], body["max_tokens"], body["stream"]) == ("tiny", 3, 512, True)


@pytest.mark.parametrize(
    ("content_type", "body", "text"),
    [
        ("text/event-stream", event_stream("On", " Thurs", finish_reason="length"), "On Thurs…"),
        ("text/event-stream", event_stream("On \ud800", finish_reason=None) + "data: [DONE]\r\n", "On ?"),
        ("application/json", json.dumps({"choices": [{"message": {"content": "Whole [1]."}}]}), "Whole [1]."),
    ],
    ids=["cut off", "half a character", "not streamed"],
)
def test_the_ways_in_which_servers_end_an_answer(open_with, server, content_type, body, text):
    server.content_type, server.body = content_type, body
    assert open_with(endpoint=server.url).ask(WHEN).text == text


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (401, "bad key\nsesame", "answered 401"),
        (307, "", "answered 307"),
        (302, "", "answered 302"),
        (200, "data: <html>\n", "did not answer with a chat completion"),
        (200, 'data: {"choices": [{"delta": {"content": 5}}]}\n', "did not answer with a chat completion"),
        (200, 'data: {"error": {"message": "out of memory, sesame"}}\n', "out of memory"),
        (200, 'data: {"choices": [{"delta": {"content": "On"}}]}\n', "stopped before the end"),
    ],
)
def test_a_bad_reply_gets_one_line_and_no_redirect_is_followed(open_with, server, monkeypatch, status, body, cause):
    monkeypatch.setenv("CHAT_KEY", "sesame")
    server.status, server.body = status, body
    with pytest.raises(ModelError, match=rf"\A.*{cause}.*answer\.endpoint.*\Z") as raised:
        open_with(endpoint=server.url, api_key_env="CHAT_KEY").ask(WHEN)
    assert "sesame" not in str(raised.value)
    assert "/elsewhere" not in [path for path, *_ in server.requests]


def test_settings_that_a_reasoning_model_refuses_are_renamed_or_left_out(open_with, server):
    server.refusals = {
        "max_tokens": "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
        "temperature": "Unsupported value: 'temperature' does not support 0.2 with this model.",
    }
    assert open_with(endpoint=server.url).ask(WHEN).text == "On Thursdays [1]."
    sent = server.requests[-1][2]
    assert sent["max_completion_tokens"] == 512 and sent.keys().isdisjoint(server.refusals)


@pytest.mark.parametrize(
    ("model", "start", "is_streamed"),
    [("any", "\n<think>", False), ("Qwen3.5-9B", "", False), ("any", "", True)],
)
def test_reasoning_is_no_part_of_the_answer(open_with, server, model, start, is_streamed):
    server.body = event_stream(*f"{start}Perhaps [1] says so.\n</think>\n\nOn Thursdays [1].")
    *events, finished = open_with(endpoint=server.url, model=model).ask_stream(WHEN)
    assert finished.answer.text == "On Thursdays [1]." and len(finished.answer.citations[0].mentions) == 1
    assert ("Perhaps" in "".join(getattr(each, "text", "") for each in events)) is is_streamed


def test_a_server_that_is_down_or_misspelt_is_named(open_with):
    with socket.socket() as deaf, pytest.raises(ModelError, match="cannot reach the model server"):
        deaf.bind(("127.0.0.1", 0))
        open_with(endpoint=f"http://127.0.0.1:{deaf.getsockname()[1]}/v1").ask(WHEN)
    with pytest.raises(ConfigError, match=r"answer\.endpoint"):
        open_with(endpoint="localhost:11434")


def test_a_server_on_this_machine_is_reached_without_the_proxy(open_with, server, tmp_path, monkeypatch):
    engine = open_with(endpoint=server.url)
    engine.add(write(tmp_path / "vault", {"key.md": "We deploy the shop with hunter2."}), sensitivity="secret")
    engine.recall(WHEN, rerank=True)  # fetches the reranker, if need be, while the network is as it was
    with chat_server() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        engine.ask(WHEN)
    assert "hunter2" in str(server.requests) and proxy.requests == []


def test_a_cloud_model_behind_a_local_server_gets_nothing_secret(open_with, server, tmp_path):
    engine = open_with(endpoint=server.url, model="big:120b-cloud")
    engine.add(write(tmp_path / "vault", {"key.md": "We deploy the shop with hunter2."}), sensitivity="secret")
    engine.ask(WHEN)
    assert "Thursdays" in str(server.requests) and "hunter2" not in str(server.requests)


@pytest.mark.parametrize(
    ("host", "remote"), [("localhost:1", False), ("[::1]", False), ("192.0.2.1", True), ("localhost.example", True)]
)
def test_only_loopback_is_this_machine(host, remote):
    assert load_llm(AnswerConfig(endpoint=f"http://{host}/v1"), None).is_remote is remote
