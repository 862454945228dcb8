from contextlib import ExitStack

import pytest

from bethink import Config, Engine
from bethink.config import RerankerConfig
from bethink.models import load_reranker
from support.folders import write
from support.llms import chat_server

NOTES = {
    "deploys.md": "# Deploys\n\nThe pipeline has three stages. "
    "We deploy the shop on Thursdays. Priya approves rollbacks.\n",
    "queues.md": "# Queues\n\nWe left Kafka because three brokers cost too much. Jobs now wait in Postgres.\n",
    "lunch.md": "# Lunch\n\nThe canteen serves lentil soup.\n",
}


@pytest.fixture(scope="session")
def reranker(model_cache):
    return load_reranker(RerankerConfig(), model_cache)


@pytest.fixture
def notes(folder):
    return write(folder, NOTES)


@pytest.fixture
def open_with(tmp_path, notes, embedder, reranker):
    """Opens the one workspace, which holds the notes, with a model and `[answer]` settings."""
    with ExitStack() as stack:

        def opening(llm=None, trust=None, **settings):
            config = Config.from_dict({"answer": settings, "trust": trust or {}})
            parts = {"embedder": embedder, "reranker": reranker, "llm": llm}
            engine = stack.enter_context(Engine.open(tmp_path / "workspace", config=config, **parts))
            engine.add(notes)
            return engine

        yield opening


@pytest.fixture
def server():
    with chat_server() as running:
        yield running
