"""Many clients mix recalls and notes with no rest, while the daemon reads and embeds a folder.

    python benchmarks/concurrent_clients.py FOLDER [--clients 16] [--seconds 60] [--hooks]

The crowd takes turns with one client that does the same, so that both meet the same workspace and the same sync. At the
end one client is also timed with no sync. With `--hooks` the clients' sessions also run the real `bethink hook`: one
prompt a second in all, each followed by two tool calls.

It fails if a call or a hook does, if a client does not find the note that it has just saved, or if a note is lost.
"""

import argparse
import itertools
import json
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from bethink import Client, Config, Engine
from bethink.workspace import daemon_address

QUESTIONS = [
    "how do I change the permissions of a file?",
    "what happens when a process gets a signal?",
    "which option makes the output more verbose?",
    "why does the connection time out?",
    "where is the configuration read from?",
]
ROUNDS = 4
SECONDS_ALONE = 2
TOOL_CALLS = 2  # after each prompt
HOOKS_PATIENCE = 0.85 * Config().injection.deadline_seconds  # By then a hook has stopped waiting.

marks = itertools.count()


def timed(seconds, call, *arguments, **options):
    start = time.perf_counter()
    result = call(*arguments, **options)
    seconds.append(time.perf_counter() - start)
    return result


def mix(workspace, number, until, seconds):
    """Gives the ids of the notes that it saved."""
    session = Client(workspace, agent=True, start=False).session(f"client-{number}")
    chance, saved = random.Random(next(marks)), []
    while time.monotonic() < until:
        query, note = chance.choice(QUESTIONS), None
        if chance.random() < 0.3:
            query = f"mark{number}x{next(marks)}"
            note = timed(seconds["note"], session.note, f"The code word is {query}.")
            saved.append(note.id)
        found = timed(seconds["recall"], session.recall, query)
        if note and note.id not in [hit.id for hit in found.results]:
            raise SystemExit(f"a recall missed the note {note.id}")
    return saved


def named(number):
    return {"harness": "plain", "sessionKey": f"client-{number}", "project": "/srv/shop"}


def hook(workspace, number, seconds, event, **fields):
    command = [sys.executable, "-P", "-m", "bethink", "--workspace", workspace, "hook"]
    body = {"event": event, **named(number), **fields}
    done = timed(seconds, subprocess.run, command, input=json.dumps(body), capture_output=True, text=True)
    if done.returncode or done.stderr:
        raise SystemExit(f"a {event} hook failed: {done.stderr}")
    return json.loads(done.stdout or "{}")


def one_turn(workspace, number, seconds):
    """Gives whether the prompt was answered in time."""
    took = []
    reply = hook(workspace, number, took, "user-prompt-submit", userMessage=random.choice(QUESTIONS))
    seconds["prompt hook"] += took
    for _ in range(TOOL_CALLS):
        call = {"toolName": "Bash", "toolInput": {"command": "git status"}, "toolUseId": f"call-{next(marks)}"}
        if hook(workspace, number, seconds["tool hook"], "pre-tool", **call) != {"deny": None}:
            raise SystemExit("a tool hook was not answered")
        hook(workspace, number, seconds["tool hook"], "post-tool", **call, toolOutput="nothing to commit")
    # A hook that has given up on the daemon says "none" too.
    return reply.get("engine", "timeout") != "timeout" and (reply["memoryCount"] > 0 or took[0] < HOOKS_PATIENCE)


def crowd(workspace, args, seconds):
    """One round. Gives the notes saved, and for each prompt whether it was answered in time."""
    until, turns = time.monotonic() + args.seconds / ROUNDS, []
    with ThreadPoolExecutor(2 * args.clients) as pool:
        mixes = [pool.submit(mix, workspace, number, until, seconds) for number in range(args.clients)]
        while args.hooks and time.monotonic() + 1 < until:
            time.sleep(1)
            turns.append(pool.submit(one_turn, workspace, next(marks) % args.clients, seconds))
    return [note for each in mixes for note in each.result()], [each.result() for each in turns]


def keep_syncing(client, stop):
    """A sync that is asked of the daemon, beside its background work."""
    while not stop.is_set():
        with closing(client.sync_stream(embed=False)) as events:
            next((event for event in events if stop.is_set()), None)
        stop.wait(1)


def describe(seconds):
    median, slow = statistics.median(seconds), sorted(seconds)[len(seconds) * 95 // 100]
    return f"{len(seconds):,} calls, median {median * 1000:.0f} ms, 95th percentile {slow * 1000:.0f} ms"


def measure(workspace, args):
    client, stop = Client(workspace, start=False), threading.Event()
    client.recall("warm")
    client.memory.note("The model is loaded.")
    # A session that was first reported between a note and its recall would have that note withheld, as untrusted.
    for number in range(args.clients * args.hooks):
        daemon_address.post(workspace, "/api/hooks/user-prompt-submit", {**named(number), "userMessage": ""}, 60)
    client.add_stream(args.folder).close()  # This registers the folder, and leaves most of it unread.
    many, one, resting = defaultdict(list), defaultdict(list), defaultdict(list)
    saved, in_time = [], []
    with ThreadPoolExecutor(1) as pool:
        syncs = pool.submit(keep_syncing, client, stop)
        try:
            for _ in range(ROUNDS):
                notes, prompts = crowd(workspace, args, many)
                saved += notes + mix(workspace, 0, time.monotonic() + SECONDS_ALONE, one)
                in_time += prompts
            status = client.status()
        finally:
            stop.set()
    syncs.result()
    client.pause()
    time.sleep(2.5)  # for the step in progress
    saved += mix(workspace, 0, time.monotonic() + 2 * SECONDS_ALONE, resting)

    print(f"{status.passages:,} passages by the last round, {status.vectors_missing:,} still without a vector")
    for who, seconds in ((f"{args.clients} clients", many), ("one client", one), ("one client, no sync", resting)):
        for kind in sorted(seconds):
            print(f"{who}, {kind}: {describe(seconds[kind])}")
    crowded, alone, at_rest = (statistics.median(each["recall"]) for each in (many, one, resting))
    print(f"median recall: {crowded / alone:.1f}x one client's, {crowded / at_rest:.1f}x one client's with no sync")
    if args.hooks:
        print(f"{in_time.count(False)} of {len(in_time)} injections timed out")
    return saved


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--hooks", action="store_true")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as workspace:
        with subprocess.Popen([sys.executable, "-m", "bethink", "--workspace", workspace, "serve"]) as daemon:
            try:
                while not daemon_address.find(workspace) and daemon.poll() is None:
                    time.sleep(0.1)
                saved = measure(workspace, args)
            finally:
                daemon.terminate()
        written = Path(workspace, "notes.md").read_text(encoding="utf-8")
        with Engine.open(workspace) as engine:
            lost = [note for note in saved if note not in written or not engine.show(note)]
        print(f"{len(saved):,} notes acknowledged, {len(lost)} lost; the daemon's exit status was {daemon.returncode}")
    return bool(lost or daemon.returncode)


if __name__ == "__main__":
    sys.exit(main())
