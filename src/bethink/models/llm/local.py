"""A GGUF model that runs in this process, through llama-cpp-python."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING

from bethink.config import AnswerConfig
from bethink.core.errors import ModelError
from bethink.models.llm.files import gguf_path
from bethink.models.llm.protocol import Message

if TYPE_CHECKING:
    from bethink.models.llm.llama import ChatModel


class LocalLLM:
    is_remote = False

    def __init__(self, config: AnswerConfig, cache: Path) -> None:
        self._config = config
        self._cache = cache
        self._loaded: ChatModel | None = None
        self._lock = threading.Lock()
        # The model writes one answer at a time. On a thread of its own, it never waits for a reader who has paused.
        self._writer = ThreadPoolExecutor(1, thread_name_prefix="bethink-llm")

    def prepare(self) -> None:
        """Fetch and load the model now, not at its first use."""
        self._model()

    def context_tokens(self) -> int:
        return self._model().context_tokens

    def count_tokens(self, messages: Sequence[Message]) -> int:
        return len(self._model().prompt_tokens(messages))

    def generate(self, messages: Sequence[Message], **sampling: float) -> Iterator[str]:
        model = self._model()
        pieces: SimpleQueue[str | None] = SimpleQueue()
        abandoned = threading.Event()

        def write() -> None:
            for piece in model.complete(messages, sampling):
                if abandoned.is_set():
                    break
                pieces.put(piece)

        job = self._writer.submit(write)
        job.add_done_callback(lambda _: pieces.put(None))
        try:
            yield from iter(pieces.get, None)
            job.result()
        finally:
            abandoned.set()
            job.cancel()

    def _model(self) -> ChatModel:
        with self._lock:
            if self._loaded is None:
                if not find_spec("llama_cpp"):  # Said before gigabytes are fetched.
                    raise ModelError(
                        'a local answer.model needs llama-cpp-python: run `pip install ".[llm]"` in the clone, '
                        "or set answer.endpoint to a server that runs the model"
                    )
                from bethink.models.llm.llama import ChatModel

                self._loaded = ChatModel(gguf_path(self._config, self._cache), self._config.context_tokens)
            return self._loaded
