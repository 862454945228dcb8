"""How often a failed command is told how its error was got past, and whether that was right.

    python benchmarks/error_lines.py CODING_SET [--labels FILE]

The logs grow in time order. Each command's result goes to the post-tool hook as its harness would report it, while the
workspace holds only what came before. Every line that appears is printed with the error and with what the session went
on to do. Labels are a JSON object from an appearance's key to true or false: whether the line, or what is behind its
handle, would have got the session past its error. Those beside this script are model-labelled.
"""

import argparse
import json
import re
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from bethink import Config, Engine
from bethink.core import failures
from bethink.eval.coding_sets import read_coding_set
from bethink.eval.replay import GrowingLogs
from bethink.harnesses.logs.events import Called, Returned
from bethink.harnesses.registry import named
from bethink.policy import ToolCall, command_line_of, process_polled_by

CALLS_SHOWN = 5


class Run(NamedTuple):
    time: float
    harness: str
    session: str
    folder: str
    command: str
    result: Returned
    later: list[str]  # the session's next calls


def runs_in(log):
    """Each command that ended."""
    reader = named(log.harness).logs.lines({}, Counter(), log.path.name)
    commands, started, runs = {}, {}, []
    for record in filter(None, (reader.parse(line) for _, line in log.lines() if line)):
        for event in record.events:
            if isinstance(event, Called) and event.indexed:
                call = ToolCall(event.tool, event.arguments, harness=log.harness)
                commands[event.call_id] = command_line_of(call) or started.get(process_polled_by(call), "")
                note = " (outside the sandbox)" if event.arguments.get("sandbox_permissions") else ""
                for run in runs[-CALLS_SHOWN:]:
                    run.later.append((command_line_of(call)[:120] or event.tool) + note)
            elif isinstance(event, Returned) and (command := commands.pop(event.call_id, "")):
                if event.process:
                    started[event.process] = command
                else:
                    runs.append(Run(record.time, log.harness, record.conversation.name, record.cwd, command, event, []))
    return runs


def reported(run):
    """Codex does not say whether a command failed."""
    event = {"harness": run.harness, "sessionKey": run.session, "project": run.folder}
    event |= {"toolName": "Bash", "toolInput": {"command": run.command}, "toolOutput": run.result.text}
    return event | {"toolFailed": None if run.harness == "codex" else run.result.failed}


def appearances(coding, runs, scratch):
    config = Config()
    config = replace(config, embedder=replace(config.embedder, model="none"))
    logs = GrowingLogs(coding.logs, scratch / "logs")
    # Only an error that another session has had can get a line, and reading the logs on is what takes the time.
    sessions_with = {}
    with Engine.open(scratch / "workspace", config=config) as engine:
        for run in runs:
            met = [sessions_with.setdefault(mark, set()) for mark in failures.marks_of(run.result.text)]
            if any(sessions - {run.session} for sessions in met):
                logs.grow(run.time)
                engine.add(scratch / "logs", embed=False)
                if line := engine.hooks.handle("post-tool", reported(run)).get("inject"):
                    handle = re.search(r"withheld: id (\w+)", line)
                    yield (
                        run,
                        line + (f"\n  behind  {engine.show(handle[1], around=0).hit.content!r}" if handle else ""),
                    )
            for sessions in met:
                sessions.add(run.session)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("set", type=Path)
    parser.add_argument("--labels", type=Path, default=Path(__file__).with_suffix(".json"))
    args = parser.parse_args()
    labels = json.loads(args.labels.read_text()) if args.labels.exists() else {}
    verdicts = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        coding = read_coding_set(args.set, Path(scratch))
        runs = sorted((run for log in coding.logs for run in runs_in(log)), key=lambda run: run.time)
        runs = list({run.result.call_id: run for run in reversed(runs)}.values())[::-1]  # A fork replays its parent's.
        for run, line in appearances(coding, runs, Path(scratch)):
            key = f"{run.session[:13]} {run.result.call_id[-8:]}"
            verdict = {True: "right", False: "wrong", None: "unlabelled"}[labels.get(key)]
            verdicts[f"{verdict} handle" if "(withheld: " in line else verdict] += 1
            print(
                f"{key}: {verdict}\n  $ {run.command[:200]!r}\n  printed {failures.telling_lines(run.result.text)[-4:]}"
            )
            print(f"  told    {line}\n  then    {run.later[:CALLS_SHOWN]}", flush=True)
    print(f"{len(runs)} commands, {sum(run.result.failed for run in runs)} failed, {verdicts.total()} lines")
    print(dict(verdicts))


if __name__ == "__main__":
    main()
