"""The whole hook process with a warm daemon, beside `python -c pass` in the same run.

usage: hook_speed.py UNPACKED DATA WORK [--passages N]

UNPACKED holds Debian's manuals, as for recall_at_scale.py; DATA the locomo folder; WORK keeps what is built. Half of
the passages are documents and half are turns, so that most prompts go through both searches. Locomo's turns have
their real vectors, and the rest made-up ones: see `_large.Perturbing`.
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import time
import uuid
from pathlib import Path

from _large import Perturbing, corpus
from bethink import Engine
from bethink.workspace import daemon_address

PROJECT = "/srv/shop"
PROMPTS = 40  # of each sort
LONGEST_PARAGRAPH = 400


def build(unpacked, data, work, count):
    texts = [text[:LONGEST_PARAGRAPH] for text in corpus(unpacked, count)]
    random.Random(0).shuffle(texts)
    (work / "files").mkdir(parents=True, exist_ok=True)
    for start in range(0, count, 100):
        sections = (f"# Part {number}\n\n{text}\n\n" for number, text in enumerate(texts[start : start + 50]))
        (work / "files" / f"{start}.md").write_text("".join(sections), encoding="utf-8")
        session = {"session": f"s-{start}", "project": PROJECT if start % 400 else "/srv/other"}
        turns = (
            session | {"time": 1_750_000_000 + start * 60 + at, "role": ("owner", "assistant")[at % 2], "text": text}
            for at, text in enumerate(texts[start + 50 : start + 100])
        )
        (work / "files" / f"{start}.jsonl").write_text("".join(json.dumps(turn) + "\n" for turn in turns))
    with Engine.open(work / "workspace", embedder=Perturbing(texts[:500])) as engine:
        engine.add(work / "files")
    with Engine.open(work / "workspace") as engine:
        engine.add(data / "locomo/conv-26/sessions.jsonl")
    (work / "built").touch()


def payloads(data):
    questions = [json.loads(line)["text"] for line in (data / "locomo/conv-26/queries.jsonl").open()]
    unrelated = Path(__file__).with_name("unrelated_prompts.txt").read_text(encoding="utf-8").splitlines()
    for sort, prompts in (("questions", questions), ("unrelated prompts", unrelated)):
        chosen = random.Random(0).sample(prompts, PROMPTS)
        yield sort, [{"hook_event_name": "UserPromptSubmit", "prompt": prompt} for prompt in chosen]
    call = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "git status"}}
    yield "tool calls", [call] * PROMPTS


def timed(command, data=b""):
    start = time.perf_counter()
    done = subprocess.run(command, input=data, capture_output=True, check=True)
    assert not done.stderr, done.stderr
    return (time.perf_counter() - start) * 1e3, done.stdout


def measure(program, sort, events):
    """Each event is a new session's, which has the most to record."""
    hooks, bare, answered = [], [], 0
    for event in events:
        payload = event | {"session_id": str(uuid.uuid4()), "cwd": PROJECT}
        milliseconds, output = timed([*program, "hook", "claude-code"], json.dumps(payload).encode())
        hooks.append(milliseconds)
        bare.append(timed([sys.executable, "-c", "pass"])[0])
        answered += bool(output)
    ours, theirs, slow = statistics.median(hooks), statistics.median(bare), statistics.quantiles(hooks, n=10)[-1]
    return (
        f"{sort}: {ours:.0f} ms, {ours / theirs:.1f}x `python -c pass` ({theirs:.1f} ms); "
        f"9 in 10 within {slow / theirs:.1f}x; {answered} of {len(events)} were given something"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("unpacked", "data", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--passages", type=int, default=100_000)
    args = parser.parse_args()
    if not (args.work / "built").exists():
        build(args.unpacked, args.data, args.work, args.passages)
    workspace = (args.work / "workspace").resolve()
    program = [sys.executable, "-P", "-m", "bethink", "--workspace", str(workspace)]  # as `setup` writes it
    with subprocess.Popen([*program, "serve"], stdout=subprocess.DEVNULL) as daemon:
        try:
            while daemon.poll() is None and not daemon_address.find(workspace):
                time.sleep(0.1)
            print(subprocess.check_output([*program, "status"], text=True))
            first = {"hook_event_name": "UserPromptSubmit", "prompt": "How is the kernel's memory managed?"}
            measure(program, "warming up", [first] * PROMPTS)
            for sort, events in payloads(args.data):
                print(measure(program, sort, events))
        finally:
            daemon.terminate()


if __name__ == "__main__":
    main()
