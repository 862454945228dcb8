"""A model that is not known to be on this machine reads nothing secret."""

import numpy as np
import pytest

from bethink import Engine, Labels
from bethink.config import EmbedderConfig
from bethink.core.trust import Sensitivity
from bethink.models import load_embedder
from support.fakes import WordEmbedder
from support.folders import write


class Listener:
    """An embedder and a reranker, which does not say where it runs."""

    fingerprint = "listener"

    def __init__(self):
        self.heard = []

    def embed_passages(self, texts):
        return np.array([self.embed_query(text) for text in texts])

    def embed_query(self, text):
        self.heard.append(text)
        return WordEmbedder().embed_query(text)

    def score(self, query, texts):
        self.heard += [query, *texts]
        return np.full(len(texts), 9, np.float32)

    def has_heard(self, word):
        return any(word in text for text in self.heard)


@pytest.fixture(params=[True, False], ids=["silent", "local"])
def model(request):
    model = Listener()
    if not request.param:
        model.is_remote = False
    return model


@pytest.fixture
def engine(tmp_path, model):
    with Engine.open(tmp_path / "workspace", embedder=model, reranker=model) as engine:
        engine.add(write(tmp_path / "open", {"a.md": "We left Kafka for its cost."}))
        yield engine


def test_a_secret_passage_reaches_only_a_local_model(engine, model, tmp_path):
    engine.add(write(tmp_path / "hr", {"b.md": "The merger with Walrus is in May."}), sensitivity="secret")
    assert "Walrus" in engine.recall("When is the merger?", rerank=True).primary[0].content
    assert "May" in engine.ask("When is the merger?").text
    assert engine.status().embedder_is_remote != hasattr(model, "is_remote")
    assert model.has_heard("Walrus") == hasattr(model, "is_remote")


@pytest.mark.parametrize("call", ["recall", "recall_stream", "ask", "inject"])
def test_a_secret_sessions_question_reaches_only_a_local_model(engine, model, call):
    def put(session, word):
        options = {"seconds": 60} if call == "inject" else {"rerank": True}
        result = getattr(session, call)(f"Why did we leave Kafka, {word}?", **options)
        return list(result)[-1].found if call == "recall_stream" else result

    session = engine.session("s-1")
    put(session, "friend")
    session.taint("read the payroll", Labels(Sensitivity.SECRET))
    result = put(session, "walrus")
    assert model.has_heard("friend")
    assert model.has_heard("walrus") == hasattr(model, "is_remote")
    if call.startswith("recall"):
        assert "Kafka" in result.primary[0].content
        assert any("keyword alone" in gap for gap in result.gaps) != hasattr(model, "is_remote")


@pytest.mark.parametrize(("name", "remote"), [("m:cloud", True), ("m:8B-Cloud", True), ("cloudy:8b", False)])
def test_ollama_passes_a_cloud_model_on(name, remote):
    assert load_embedder(EmbedderConfig(model=name, endpoint="http://localhost:1/v1"), None).is_remote is remote
