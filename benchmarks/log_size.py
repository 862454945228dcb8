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


def milliseconds_to_add_a_turn(workspace, log, turn):
    """The median CPU time of a sync after one more line: reading, storing and indexing it."""
    costs = []
    with Engine.open(workspace) as engine:
        engine.add(log.parent, embed=False)
        for _ in range(APPENDS):
            with log.open("a", encoding="utf-8") as file:
                file.write(json.dumps(renewed(turn, time.time_ns())) + "\n")
            start = time.process_time()
            if not engine.sync(embed=False).passages:
                sys.exit("the appended turn was not stored")
            costs.append(time.process_time() - start)
    return statistics.median(costs) * 1e3


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path)
    parser.add_argument("--mb", type=int, default=1000)
    args = parser.parse_args()
    records = [json.loads(line) for line in args.log.read_bytes().splitlines()]
    turn = next(record for record in records if "text" in record or record.get("type") == "assistant")
    turn = turn if "text" in turn else turn | {"message": {"content": [{"type": "text", "text": "One more turn."}]}}
    with tempfile.TemporaryDirectory() as scratch:
        small, large = (Path(scratch, name, "log.jsonl") for name in ("small", "large"))
        empty, full = Path(scratch, "empty-workspace"), Path(scratch, "full-workspace")
        write_log(small, records, 100_000)
        write_log(large, records, args.mb * 1e6)
        stored, seconds, peak = import_in_a_process(full, large)
        print(f"{args.mb} MB: {stored:,} passages, peak {peak:.0f} MB, {seconds:.1f} s of CPU")
        print(f"json.loads of every line: {seconds_to_parse(large):.1f} s")
        for case, workspace, log in (
            ("a small log, alone", empty, small),
            ("the large log", full, large),
            ("a small log, in the large one's workspace", full, small),
        ):
            print(f"one more turn in {case}: {milliseconds_to_add_a_turn(workspace, log, turn):.1f} ms of CPU")


if __name__ == "__main__":
    main()
