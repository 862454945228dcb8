"""A chat model behind an OpenAI-compatible server."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from bethink.config import AnswerConfig
from bethink.models.llm.protocol import CUT_OFF, Message
from bethink.models.server import RefusedRequestError, Server

_COUNT_SECONDS = 30
_SILENCE_SECONDS = 600  # A server may have to load its model and read the prompt on a CPU before the first word.
_TEMPLATE_TOKENS = 24  # for each message
_IS_RENAMED = re.compile("max_completion_tokens|unsupported|not supported", re.IGNORECASE)
_UNSUPPORTED = re.compile(r"unsupported (?:parameter|value): '(temperature|top_p|seed)'", re.IGNORECASE)
_PLAIN_WORDS = re.compile(rb"(?<![A-Za-z0-9])[A-Za-z][a-z]{0,19}(?![A-Za-z0-9]) ?")


class EndpointLLM:
    def __init__(self, config: AnswerConfig) -> None:
        self._server = Server(config.endpoint, config.api_key_env, table="answer", noun="model server")
        self._api = config.endpoint.rstrip("/").removesuffix("/chat/completions")
        self._root = self._api.removesuffix("/v1")
        self._config = config
        self.is_remote = self._server.runs_elsewhere(config.model)

    def context_tokens(self) -> int:
        return self._llama_server_context() or self._config.context_tokens

    def count_tokens(self, messages: Sequence[Message]) -> int:
        """OpenAI's API has no call for this. llama-server has its own; for the rest it is a high estimate."""
        if not self._llama_server_context():
            return sum(_TEMPLATE_TOKENS + _high_estimate(message["content"]) for message in messages)
        prompt = self._field("/apply-template", {"messages": list(messages)}, "prompt")
        return len(self._field("/tokenize", {"content": prompt, "add_special": True}, "tokens"))

    def generate(self, messages: Sequence[Message], **sampling: float) -> Iterator[str]:
        """OpenAI's reasoning models refuse `max_tokens` and the sampling settings, one at a time and by name."""
        settings = dict(sampling)
        while True:
            try:
                yield from self._reply({"model": self._config.model, "messages": list(messages), **settings})
                return
            except RefusedRequestError as error:
                if "max_tokens" in settings and "max_tokens" in error.its_words and _IS_RENAMED.search(error.its_words):
                    settings["max_completion_tokens"] = settings.pop("max_tokens")
                elif (found := _UNSUPPORTED.search(error.its_words)) and found[1] in settings:
                    del settings[found[1]]
                else:
                    raise

    def _reply(self, payload: dict[str, Any]) -> Iterator[str]:
        payload |= {"stream": True}
        with self._server.post(f"{self._api}/chat/completions", payload, _SILENCE_SECONDS) as response:
            streams = response.headers.get_content_type() != "application/json"
            for data in _event_data(response) if streams else (response.read(), b"[DONE]"):
                if data == b"[DONE]":
                    return
                text, finish_reason = self._piece(data)
                yield text + (CUT_OFF if finish_reason == "length" else "")
                if finish_reason:
                    return
        raise self._server.failure("stopped before the end of its answer")

    def _piece(self, data: bytes) -> tuple[str, str | None]:
        try:
            chunk = json.loads(data)
            if chunk.get("error"):
                raise self._server.failure("reported", json.dumps(chunk["error"]))
            choice = (chunk["choices"] or [{}])[0]
            text = (choice.get("delta") or choice.get("message") or {}).get("content") or ""
            return text.encode(errors="replace").decode(), choice.get("finish_reason")
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise self._server.failure("did not answer with a chat completion") from error

    def _llama_server_context(self) -> int:
        """0 for another kind of server. It is not remembered, as a server may be started again with other settings."""
        with self._server.open(f"{self._root}/props", None, _COUNT_SECONDS) as response:
            try:
                return int(json.load(response)["default_generation_settings"]["n_ctx"])
            except (ValueError, KeyError, TypeError):
                return 0

    def _field(self, path: str, payload: dict[str, Any], name: str) -> Any:
        with self._server.post(self._root + path, {"model": self._config.model, **payload}, _COUNT_SECONDS) as response:
            try:
                return json.load(response)[name]
            except (ValueError, KeyError, TypeError) as error:
                raise self._server.failure(f"gave no {name} at {path}") from error


def _event_data(lines: Iterable[bytes]) -> Iterator[bytes]:
    """The payloads of server-sent events, which these servers write on one line each."""
    return (data for line in lines if line.startswith(b"data:") and (data := line[5:].strip()))


def _high_estimate(text: str) -> int:
    """Words take four or five characters a token; digits, signs and other scripts may take a token for each byte."""
    data = text.encode()
    rest = len(_PLAIN_WORDS.sub(b"", data))
    return rest + (len(data) - rest + 2) // 3
