"""No call in one space shows anything of another: with a busy neighbour, each answers as it does with none."""

import json
import os
import re
import shutil
from random import Random

import pytest

from bethink import BethinkError, Config, Spaces
from bethink.api.operations import OPERATIONS
from support import logs
from support.any_call import arguments_for
from support.fakes import WordEmbedder
from support.folders import write

# Both talk of the same things under the same names, so that any shared count or cache would show.
OWN = {"ana": "heron", "ben": "walrus"}
CONFIG = Config.from_dict({"injection": {"deadline_seconds": 25}, "spaces": {"max_open": 1}})
STRANGE = re.compile(r"\d{4}-\d\d-\d\d[T ][\d:.]+|\d{8}-\d{6}|\b[a-z]?[0-9a-f]{8,}\b")  # new times and ids


class Indifferent:
    def score(self, query, passages):
        return [0.9] * len(passages)


def opened(root):
    return Spaces.open(root, config=CONFIG, embedder=WordEmbedder(), reranker=Indifferent())


def furnished(engine, files, word):
    """Gives the ids of what it holds."""
    talk = [
        logs.plain(1, "owner", f"The {word} invoice is late.", "chat"),
        logs.plain(2, "assistant", "Noted.", "chat"),
    ]
    write(files, {"plan.md": f"The invoice plan names the {word}.", "talk.jsonl": logs.jsonl(talk)})
    engine.add(files, "notes")
    engine.memory.add("user", f"Keeps a {word}.")
    (tainted := engine.session("tainted")).taint()
    ids = [tainted.add("memory", f"A {word} wrote the invoice.").id, engine.note(f"Pay the {word} invoice.").id]
    return ids + [hit.id for hit in engine.recall("invoice").primary]


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    home = tmp_path_factory.mktemp("apart") / "live"
    with opened(home / "root") as spaces:
        ids = furnished(spaces["ben"], home / "ben", OWN["ben"])
        spaces["ben"].close()
        shutil.copytree(home, home.with_name("alone"))
        ids += furnished(spaces["ana"], home / "ana", OWN["ana"])
    shutil.copytree(home, home.with_name("crowded"))
    return home, ids


def calls_of(name, home, ids, random):
    """Every operation, in any order, with ids and words of either space."""
    words = {
        "text": [f"The {OWN[name]} invoice, {number}." for number in range(3)],
        "query": ["invoice", *OWN.values()],
        "id": ids,
        "file": ["user", "memory"],
        "old": [f"Keeps a {OWN[name]}."],
        "session": ["chat", "tainted"],
        "harness": ["plain"],
        "source": ["session:tainted"],
        "status": ["wrong"],
        "path": [str(home / name), str(home / f"{name}-out")],
        "seconds": [60],
    }
    words |= dict.fromkeys(["question", "prompt"], words["query"]) | dict.fromkeys(["name", "collection"], ("notes",))
    rows = random.sample(list(OPERATIONS.values()), len(OPERATIONS))
    return [(row, random.choice(sorted(row.who)), arguments_for(row, words, random, 0.1)) for row in rows]


def answer(engine, row, role, arguments):
    try:
        result = row.call(engine if role == "owner" else engine.session("chat"), **arguments)
        said = [each.to_dict() for each in result][-1] if row.streams else row.encode(result)
    except BethinkError as error:
        said = {type(error).__name__: str(error)}
    return json.loads(STRANGE.sub("", json.dumps(said)), object_hook=_steady, parse_float=_roughly)


def _steady(data):
    return {key: value for key, value in data.items() if key not in ("timings", "bytes", "seconds", "origin")}


def _roughly(number):
    """A score also depends on a passage's age."""
    return pytest.approx(float(number), abs=0.002)


def plain(said):
    if isinstance(said, dict):
        return {key: plain(value) for key, value in said.items()}
    return list(map(plain, said)) if isinstance(said, list) else getattr(said, "expected", said)


@pytest.mark.parametrize("seed", range(int(os.environ.get("SPACE_SEEDS", "2"))))
def test_no_operation_shows_the_text_counts_or_errors_of_another_space(world, seed):
    (home, ids), random = world, Random(seed)
    calls = {name: calls_of(name, home, ids, random) for name in OWN}

    def bens_answers(start):
        shutil.rmtree(home)
        shutil.copytree(home.with_name(start), home)
        with opened(home / "root") as spaces:
            for own, neighbours in zip(calls["ben"], calls["ana"], strict=True):
                if start == "crowded":
                    answer(spaces["ana"], *neighbours)
                yield answer(spaces["ben"], *own)

    alone, crowded = list(bens_answers("alone")), list(bens_answers("crowded"))
    for (row, _, arguments), expected, said in zip(calls["ben"], alone, crowded, strict=True):
        assert plain(said) == expected, (row.name, arguments)
    assert sum(OWN["ben"] in str(said) for said in crowded) > 5, "too few calls found anything"
