"""Large workspaces: real text, with vectors that take no time to make."""

import json
import random
import statistics
import time

import numpy as np

from _debian import paragraphs
from bethink import Block, Chunk, Config, Document, Engine
from bethink.models import load_embedder
from bethink.workspace.folder import model_cache

REAL_VECTORS = 5000
QUESTIONS = 100


class Lines:
    """Reader and chunker in one: a passage for each line."""

    type, version, suffixes, fingerprint = "lines", 1, (".lines",), "lines"

    def read(self, data):
        return Document([Block(line) for line in data.decode().split("\n")])

    def chunk(self, document):
        return [Chunk(block.text) for block in document.blocks]


class Perturbing:
    """The real model for questions. A passage gets one of 5,000 real vectors, plus noise with the others' spread."""

    def __init__(self, sample=()):
        self.model = load_embedder(Config().embedder, model_cache())
        self._readings = self.model.read_passages(sample)
        self._real = np.array([each.vector for each in self._readings])
        self._chance = np.random.default_rng(0)

    def __getattr__(self, name):
        return getattr(self.model, name)

    def embed_passages(self, texts):
        base, *others = self._real[self._chance.integers(len(self._real), size=(7, len(texts)))]
        return base + 0.25 * (sum(others[:3]) - sum(others[3:]))

    def read_passages(self, texts):
        """A turn borrows the word states of a real text."""
        borrowed = self._chance.integers(len(self._readings), size=len(texts))
        vectors = self.embed_passages(texts)
        return [self._readings[at]._replace(vector=vector) for at, vector in zip(borrowed, vectors, strict=True)]


def corpus(unpacked, count):
    real = [" ".join(text.split()) for text in paragraphs(unpacked)]
    chance = random.Random(0)
    texts = dict.fromkeys(real[:count])
    while len(texts) < count:
        first, second = (chance.choice(real).split() for _ in range(2))
        texts[" ".join(first[: len(first) // 2] + second[len(second) // 2 :])] = None
    return list(texts)


def perturbing_for(texts):
    return Perturbing(random.Random(0).sample(texts, REAL_VECTORS))


def write_files(texts, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for start in range(0, len(texts), 50):
        (folder / f"{start}.lines").write_text("\n".join(texts[start : start + 50]), encoding="utf-8")
    return folder


def write_sessions(texts, folder):
    """An agent's sessions in one project: a request and an answer by turns, a minute apart."""
    folder.mkdir(parents=True, exist_ok=True)
    for start in range(0, len(texts), 50):
        session = {"session": f"s-{start}", "project": "/srv/shop"}
        turns = (
            session | {"time": 1_700_000_000 + 60 * at, "role": ("owner", "assistant")[at % 2], "text": text}
            for at, text in enumerate(texts[start : start + 50], start)
        )
        (folder / f"{start}.jsonl").write_text("".join(json.dumps(turn) + "\n" for turn in turns))
    return folder


def open_engine(workspace, embedder, store=""):
    return Engine.open(workspace, config=Config(store=store), embedder=embedder, readers=[Lines()], chunker=Lines())


def questions(data):
    lines = [line for name in ("scifact", "cranfield") for line in (data / name / "queries.jsonl").open()]
    return [json.loads(line)["text"] for line in random.Random(0).sample(lines, QUESTIONS)]


def median_ms(ask, asked):
    times = []
    for question in asked:
        start = time.perf_counter()
        ask(question)
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e3
