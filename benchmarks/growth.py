"""What a call costs in a workspace of some size, as a ratio to one of a tenth of that size. No model is used.

The two take turns, and the figures are medians of processor time.
"""

import argparse
import json
import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from bethink import Config, Engine

CONFIG = Config.from_dict({"embedder": {"model": "none"}})


def collections(engine, folder, count):
    """`sync`, when nothing has changed."""
    for number in range(count):
        (folder / str(number)).mkdir()
        (folder / str(number) / "note.md").write_text(f"Release {number} went out after the checks passed.")
    engine.add(sorted(folder.iterdir()))
    return {"sync": lambda: engine.sync()}


def sessions(engine, folder, count):
    """An agent lists the latest twenty."""
    turns = (
        {
            "session": f"s-{number}",
            "time": 1.7e9 + 100 * number + turn,
            "role": role,
            "text": f"Step {turn} of {number}.",
        }
        for number in range(count)
        for turn, role in enumerate(["user", "assistant"] * 10)
    )
    (folder / "talks.jsonl").write_text("".join(json.dumps(turn) + "\n" for turn in turns))
    engine.add(folder)
    return {"an agent's sessions": lambda: engine.session("reader").sessions()}


def written_files(engine, folder, count):
    """Files in a collection that an untrusted session has written."""
    engine.add(folder)
    writer = engine.session("writer", "claude-code")
    writer.taint()
    for number in range(count):
        (folder / f"{number}.md").write_text(f"Release {number} went out.")
        writer.wrote(folder / f"{number}.md")
    (folder / "own.md").write_text("The owner's.")

    def hook(session, tool, **given):
        call = {"sessionKey": session, "project": str(folder), "toolName": tool, "toolInput": given}
        return lambda: engine.hooks.handle("pre-tool", {"harness": "claude-code", **call})

    return {
        "the hook for a read": hook("reader", "Read", file_path=str(folder / "own.md")),
        "the hook for a command": hook("reader", "Bash", command="cat own.md && make test"),
        "the hook for an untrusted write": hook("writer", "Write", file_path=str(folder / "new.md"), content="New."),
    }


SIZES = {collections: 500, sessions: 3000, written_files: 5000}


def compare(fill, count):
    with ExitStack() as stack:
        calls = []
        for size in (count // 10, count):
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory())).resolve()
            (scratch / "files").mkdir()
            engine = stack.enter_context(Engine.open(scratch / "workspace", config=CONFIG))
            calls.append(fill(engine, scratch / "files", size))
        for name in calls[0]:
            samples = [[milliseconds(each[name]) for each in calls] for _ in range(5 if name == "sync" else 31)]
            few, many = map(statistics.median, zip(*samples, strict=True))
            print(
                f"{name}: {few:.1f} ms at {count // 10:,}, {many:.1f} ms at {count:,} ({many / few:.1f}x)", flush=True
            )


def milliseconds(call):
    start = time.process_time()
    call()
    return (time.process_time() - start) * 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", nargs="*", help=f"by default all: {', '.join(each.__name__ for each in SIZES)}")
    chosen = parser.parse_args().what
    for fill, count in SIZES.items():
        if not chosen or fill.__name__ in chosen:
            compare(fill, count)


if __name__ == "__main__":
    main()
