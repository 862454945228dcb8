"""Memory to import a large log, and the cost of one more turn in it and in a small one. Needs POSIX.

usage: log_size.py LOG [--mb 1000]

LOG is a Claude Code or a plain log. Its records are repeated, with new ids and texts, as one long session.
"""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

from bethink import Engine

APPENDS = 15


def renewed(record, number):
    """A copy that shares neither id nor words with any other, so that nothing is stored once for many."""
    if "text" in record:
        return record | {"session": "long", "id": number, "text": f"{record['text']} {number}"}
    line = json.dumps(record | {"sessionId": "long", "uuid": str(uuid.UUID(int=number))})
    return json.loads(line.replace('"text": "', f'"text": "{number} ').replace("toolu_", f"toolu_{number // 1000}"))


def write_log(path, records, size):
    path.parent.mkdir()
    with path.open("w", encoding="utf-8") as log:
        for number, record in enumerate(itertools.cycle(records)):
            size -= log.write(json.dumps(renewed(record, number)) + "\n")
            if size <= 0:
                return


def import_in_a_process(workspace, log):
    """The passages stored, the CPU seconds and the peak resident megabytes of a whole `bethink add`."""
    command = [sys.executable, "-c", "from bethink.surfaces.cli import main; main()", "--workspace", workspace]
    with subprocess.Popen([*command, "add", log.parent, "--no-embed", "--json"], stdout=subprocess.PIPE) as process:
        report = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return report["passages"], usage.ru_utime + usage.ru_stime, peak


def seconds_to_parse(log):
    start = time.process_time()
    with log.open("rb") as lines:
        for line in lines:
            json.loads(line)
    return time.process_time() - start


def seconds_to_add_a_turn(engine, log, turn):
    with log.open("a", encoding="utf-8") as file:
        file.write(json.dumps(turn) + "\n")
    start = time.process_time()
    if not engine.sync(embed=False).passages:
        sys.exit("the appended turn was not stored")
    return time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path)
    parser.add_argument("--mb", type=int, default=1000)
    args = parser.parse_args()
    records = [json.loads(line) for line in args.log.read_bytes().splitlines()]
    turn = next(record for record in records if "text" in record or record.get("type") == "assistant")
    turn = turn if "text" in turn else turn | {"message": {"content": [{"type": "text", "text": "One more turn."}]}}
    with tempfile.TemporaryDirectory() as scratch:
        logs = {Path(scratch, f"workspace-{mb}"): Path(scratch, f"logs-{mb}", "log.jsonl") for mb in (0.1, args.mb)}
        for mb, (workspace, log) in zip((0.1, args.mb), logs.items(), strict=True):
            write_log(log, records, mb * 1e6)
            stored, seconds, peak = import_in_a_process(workspace, log)
            parsing = seconds_to_parse(log)
            print(f"{mb} MB: {stored:,} passages, peak {peak:.0f} MB, {seconds:.1f} s CPU (json.loads: {parsing:.1f})")
        costs = []
        for workspace, log in logs.items():
            with Engine.open(workspace) as engine:
                turns = (renewed(turn, 10**12 + number) for number in range(APPENDS))
                costs.append(statistics.median(seconds_to_add_a_turn(engine, log, each) for each in turns))
        small, large = costs
        print(f"one more turn: {small * 1e3:.1f} ms CPU if small, {large * 1e3:.1f} if large ({large / small:.2f}x)")


if __name__ == "__main__":
    main()
