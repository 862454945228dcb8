import itertools
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from bethink import Engine
from bethink.config import Config, EmbedderConfig, RecallConfig
from bethink.models import load_embedder
from support.logs import write


@pytest.fixture(scope="session")
def minilm(model_cache):
    return load_embedder(EmbedderConfig(), model_cache)


@pytest.fixture(params=["hybrid", "keyword"])
def method(request):
    return request.param


@pytest.fixture
def indexed(tmp_path, minilm):
    """Opens a new workspace on notes, given by name, and turns, given as (session, days ago, speaker or role, text)."""
    engines, numbers = [], itertools.count()
    noon = datetime.now(UTC).replace(hour=12, minute=0, second=0, microsecond=0)

    def turn(session, days_ago, who, text, more=()):
        speaker = {"role": who} if who.islower() else {"role": "owner", "speaker": who}
        return {
            "session": session,
            "time": (noon - timedelta(days_ago)).isoformat(),
            "text": text,
            **speaker,
            **dict(more),
        }

    def open_workspace(notes=(), turns=(), method="hybrid", reranker=None, **recall):
        root = tmp_path / str(next(numbers))
        (root / "corpus").mkdir(parents=True)
        for name, text in dict(notes).items():
            (root / "corpus" / f"{name}.md").write_text(text, encoding="utf-8")
        if turns:
            write(root / "corpus" / "talk.jsonl", [turn(*each) for each in turns])
        config, embedder = Config(recall=RecallConfig(**recall)), minilm
        if method == "keyword":
            config, embedder = replace(config, embedder=EmbedderConfig(model="none")), None
        engines.append(Engine.open(root / "workspace", config=config, embedder=embedder, reranker=reranker))
        engines[-1].add(root / "corpus")
        return engines[-1]

    yield open_workspace
    for engine in engines:
        engine.close()
