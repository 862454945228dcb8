"""The rules that `memory review` proposes for some logs, and how long it takes.

usage: rules.py CODING_SET_OR_FOLDER [TURNS]

With TURNS, the owner's prompts are repeated, each time numbered and in new sessions, until there are that many turns.
"""

import json
import sys
import tempfile
import time
from itertools import count, islice
from pathlib import Path

from bethink import Engine
from bethink.eval.coding_sets import is_coding_set, read_coding_set
from bethink.rules.requests import requests_in
from bethink.store.tables import prompts


def logs_of(path, scratch):
    if not is_coding_set(path):
        return path
    log = read_coding_set(path, scratch).logs[0]
    return log.path.parents[len(log.name.parts) - 1]


def repeated(typed):
    for round_ in count():
        for prompt in typed:
            common = {"session": f"{round_}-{prompt.session_id}", "time": prompt.time + round_ * 86_400}
            yield common | {"role": "owner", "text": f"{prompt.text[:600]}\n({round_})"}
            yield common | {"role": "assistant", "text": f"Done with {prompt.id} for time {round_}."}


def main():
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch, Engine.open(Path(scratch, "workspace")) as engine:
        engine.add(logs_of(Path(sys.argv[1]), Path(scratch)), embed=False)
        if len(sys.argv) == 3:
            with engine._store.reading() as db:
                typed = prompts.typed(db, 10_000, 0, ["always"])
            more = Path(scratch, "more.jsonl")
            more.write_text("".join(json.dumps(turn) + "\n" for turn in islice(repeated(typed), int(sys.argv[2]))))
            engine.add(more, embed=False)
        for rank, rule in enumerate(engine.memory.review().rules, 1):
            print(f"{rank:2}. {rule.text}  ({rule.reason})")
            print("".join(f"      {quote.created_at[:10]}  {quote.text}\n" for quote in rule.quotes[:3]), end="")
        requests_in.cache_clear()
        for which in ("first", "next"):
            began = time.process_time()
            engine.memory.review()
            print(f"{which} review in a process: {time.process_time() - began:.2f} s of processor time")


if __name__ == "__main__":
    main()
