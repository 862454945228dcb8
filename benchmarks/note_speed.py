"""What memory costs beside a large notes.md, as a ratio to an empty one in the same run. No model is used."""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from bethink import Config, Engine

CONFIG = Config.from_dict({"embedder": {"model": "none"}})


def milliseconds(call, times=1):
    samples = []
    for number in range(times):
        start = time.process_time()
        call(number)
        samples.append((time.process_time() - start) * 1000)
    return statistics.median(samples)


def measure(count):
    with tempfile.TemporaryDirectory() as folder:
        notes = Path(folder) / "notes.md"
        notes.write_text(
            "".join(f"## note\nRelease {number} went out after the checks passed.\n\n" for number in range(count))
        )
        with Engine.open(folder, config=CONFIG) as engine:
            agent = engine.session("s")
            costs = {"note": milliseconds(lambda number: agent.note(f"Note {number}."), 200)}
            costs["identity, with the check for edits"] = milliseconds(lambda _: agent.identity(), 200)
            notes.write_bytes(notes.read_bytes().replace(b"Note 7.", b"Note seven."))
            costs["merging an edit of notes.md"] = milliseconds(lambda _: agent.identity())
            engine.recall("release")  # so that there is an index to purge
            engine.sync()
            doomed = agent.note("The locker opens to 94471.")
            costs["forget"] = milliseconds(lambda _: engine.forget(doomed.id))
        notes.write_bytes(notes.read_bytes().replace(b"Note 8.", b"Note eight."))
        costs["opening, with an edit to merge"] = milliseconds(lambda _: Engine.open(folder, config=CONFIG).close())
    return costs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=30_000)
    count = parser.parse_args().notes
    measure(0)  # loads every module
    few, many = measure(0), measure(count)
    for name, cost in few.items():
        print(f"{name}: {cost:.2f} ms of CPU, and {many[name]:.2f} beside {count:,} notes ({many[name] / cost:.1f}x)")


if __name__ == "__main__":
    main()
