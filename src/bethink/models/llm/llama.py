"""One loaded GGUF file, with its chat template. Importing this needs the extra `llm`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from jinja2 import TemplateError
from llama_cpp import Llama
from llama_cpp.llama_chat_format import Jinja2ChatFormatter

from bethink.core.errors import ModelError
from bethink.models.llm.protocol import CUT_OFF, Message


class ChatModel:
    def __init__(self, path: Path, context_tokens: int) -> None:
        self._path = path
        try:
            self._llama: Any = Llama(str(path), n_ctx=context_tokens, n_gpu_layers=-1, verbose=False)
        except (ValueError, TemplateError) as error:
            raise ModelError(
                f"cannot load {path} ({error}): it must be a whole GGUF file that this llama-cpp-python knows, "
                "and fit in memory with answer.context_tokens"
            ) from error
        facts = self._llama.metadata
        if "tokenizer.chat_template" not in facts:
            raise ModelError(f"{path} has no chat template: set answer.model to an instruction-tuned model")
        self._template: Any = Jinja2ChatFormatter(
            facts["tokenizer.chat_template"],
            eos_token=self._spelling(self._llama.token_eos()),
            bos_token=self._spelling(self._llama.token_bos()),
        )
        trained_for = int(facts.get(f"{facts['general.architecture']}.context_length", context_tokens))
        self.context_tokens = min(context_tokens, trained_for)

    def prompt_tokens(self, messages: Sequence[Message]) -> list[int]:
        plain = [message | {"content": self._without_control_tokens(message["content"])} for message in messages]
        tokens: list[int] = self._llama.tokenize(self._rendered(plain).encode(), add_bos=True, special=True)
        # Some templates write the start token that the tokenizer also adds.
        return tokens[1:] if tokens[:2] == [self._llama.token_bos()] * 2 else tokens

    def complete(self, messages: Sequence[Message], sampling: Mapping[str, float]) -> Iterator[str]:
        self._llama.reset()  # Reusing the last prompt's state changes the rounding, and so what a seed gives.
        for chunk in self._llama.create_completion(self.prompt_tokens(messages), stream=True, **sampling):
            (choice,) = chunk["choices"]
            yield choice["text"] + (CUT_OFF if choice["finish_reason"] == "length" else "")

    def _rendered(self, messages: Sequence[Message]) -> str:
        # Some templates refuse a system message.
        as_one = [{"role": "user", "content": "\n\n".join(message["content"] for message in messages)}]
        for attempt in (messages, as_one):
            try:
                return str(self._template(messages=attempt, enable_thinking=False).prompt)
            except (ValueError, TemplateError) as error:
                failure = error
        raise ModelError(f"the chat template of {self._path} failed ({failure}): set another answer.model") from failure

    def _without_control_tokens(self, text: str) -> str:
        """Splits whatever this vocabulary would take for one, however it is spelt."""
        with_them, without = (set(self._llama.tokenize(text.encode(), False, special)) for special in (True, False))
        for token in sorted(with_them - without):
            if not self._llama.detokenize([token], special=False) and (spelling := self._spelling(token)):
                text = text.replace(spelling, f"{spelling[0]} {spelling[1:]}" if spelling[1:] else " ")
        return text

    def _spelling(self, token: int) -> str:
        return str(self._llama.detokenize([token], special=True).decode(errors="replace")) if token >= 0 else ""
