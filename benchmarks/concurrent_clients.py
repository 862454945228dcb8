"""Sixteen clients mix recalls and notes for a minute, while the daemon reads and embeds a folder.

    python benchmarks/concurrent_clients.py FOLDER [--clients 16] [--seconds 60]

It fails if a call does, if a client does not find the note that it has just saved, or if a note is missing afterwards.
It also times one client's recalls while the background work runs, and while that is paused.
"""

import argparse
import random
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bethink import Client, Engine
from bethink.workspace import daemon_address

QUESTIONS = [
    "how do I change the permissions of a file?",
    "what happens when a process gets a signal?",
    "which option makes the output more verbose?",
    "why does the connection time out?",
    "where is the configuration read from?",
]


def timed(call, *arguments):
    start = time.perf_counter()
    return call(*arguments), time.perf_counter() - start


def mix(workspace, number, until):
    session = Client(workspace, agent=True, start=False).session(f"client-{number}")
    chance, saved, seconds = random.Random(number), [], {"recall": [], "note": []}
    while time.monotonic() < until:
        query, note = chance.choice(QUESTIONS), None
        if chance.random() < 0.3:
            query = f"mark{number}x{len(saved)}"
            note, took = timed(session.note, f"The code word is {query}.")
            saved.append(note.id)
            seconds["note"].append(took)
        found, took = timed(session.recall, query)
        seconds["recall"].append(took)
        if note and note.id not in [hit.id for hit in found.results]:
            raise SystemExit(f"a recall missed the note {note.id}")
    return saved, seconds


def keep_syncing(client, until):
    """The daemon's own process syncs too, beside its worker."""
    runs = 0
    while time.monotonic() < until:
        client.sync(embed=False)
        runs += 1
        time.sleep(1)
    return runs


def describe(seconds):
    cuts = statistics.quantiles(seconds, n=100)
    return f"{len(seconds):,} calls, median {cuts[49] * 1000:.0f} ms, 95th percentile {cuts[94] * 1000:.0f} ms"


def compare_with_a_pause(client):
    seconds = {False: [], True: []}
    for paused in (False, True) * 2:
        (client.pause if paused else client.resume)()
        time.sleep(2.5)  # for the step in progress
        seconds[paused] += [timed(client.recall, question)[1] for question in QUESTIONS * 10]
    print(f"one client, background {client.activity().stage}: {describe(seconds[False])}")
    print(f"one client, background paused: {describe(seconds[True])}")
    print(f"ratio of medians: {statistics.median(seconds[False]) / statistics.median(seconds[True]):.2f}")


def measure(workspace, args):
    client = Client(workspace, start=False)
    client.recall("warm")
    client.add_stream(args.folder).close()  # This registers the folder, and leaves most of it unread.
    until = time.monotonic() + args.seconds
    with ThreadPoolExecutor(args.clients + 1) as pool:
        syncs = pool.submit(keep_syncing, client, until)
        results = list(pool.map(lambda number: mix(workspace, number, until), range(args.clients)))
    status = client.status()
    print(f"{syncs.result()} syncs; {status.passages:,} passages, {status.vectors_missing:,} still without a vector")
    for kind in ("recall", "note"):
        print(f"{kind}: {describe([each for _, seconds in results for each in seconds[kind]])}")
    compare_with_a_pause(client)
    return [note for saved, _ in results for note in saved]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--seconds", type=float, default=60)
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
