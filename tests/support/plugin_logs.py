"""Logs of OpenCode, pi and Cline, cut down from what the programs write."""

import json
import sqlite3
from contextlib import closing

from support import logs
from support.folders import write

START = 1_790_000_000_000


def ms(second):
    return START + 1000 * second


def opencode_tool(name, arguments, output="", status="completed", call_id="call_1", **metadata):
    state = {"status": status, "input": arguments, "output": output, "metadata": metadata}
    return {"type": "tool", "tool": name, "callID": call_id, "state": state}


def opencode_message(second, role, *parts, **info):
    """In the form of 1.x. A string is a part of text."""
    times = {"created": ms(second)} | ({"completed": ms(second) + 900} if role == "assistant" else {})
    parts = [{"type": "text", "text": each} if isinstance(each, str) else each for each in parts]
    return {"info": {"role": role, "time": times, **info}, "parts": parts}


def opencode_2(second, kind, **data):
    return {"type": kind, "time": {"created": ms(second), "completed": ms(second) + 900}, **data}


def opencode_2_tool(name, arguments, output=""):
    state = {"status": "completed", "input": arguments, "content": [{"type": "text", "text": output}]}
    return {"type": "tool", "id": "call_1", "name": name, "executed": False, "state": state}


def write_opencode(path, session, messages, *, version=1, directory="/srv/shop", **columns):
    """Puts a session into the database, in place of its earlier rows."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:

        def put(table, **row):
            database.execute(
                f"CREATE TABLE IF NOT EXISTS {table} ({', '.join(row).replace('id', 'id PRIMARY KEY', 1)})"
            )
            database.execute(f"REPLACE INTO {table} VALUES ({', '.join('?' * len(row))})", [*row.values()])

        def put_data(table, name, data, **row):
            put(table, id=name, session_id=session, **row, time_updated=len(str(data)), data=json.dumps(data))

        about = {"parent_id": None, "title": "New session - 2026-09-21T14:13:20.000Z", "permission": None}
        about |= {"fork_session_id": None} if version == 2 else {}
        put("session" if version == 1 else "session_v2", id=session, directory=directory, **about | columns)
        for number, message in enumerate(messages):
            name = f"msg_{session}_{number:03}"
            if version == 2:
                put_data("session_message", name, message, type=message["type"], seq=number)
                continue
            put_data("message", name, message["info"], time_created=message["info"]["time"]["created"])
            for index, part in enumerate(message["parts"]):
                put_data("part", f"prt_{name}_{index}", part, message_id=name)
    return path


def write_pi(folder, session, entries, **header):
    path = folder / "--srv-shop--" / f"2026-09-21T14-13-20-000Z_{session}.jsonl"
    return logs.write(path, [logs.openclaw_header(session) | {"version": 3, **header}, *entries])


def pi_call(name, arguments):
    return {"type": "toolCall", "id": "call_1", "name": name, "arguments": arguments}


def cline_message(second, role, *blocks, **more):
    content = [{"type": "text", "text": each} if isinstance(each, str) else each for each in blocks]
    return {"id": f"msg_{second}", "role": role, "content": content, "ts": ms(second), **more}


def cline_prompt(second, text, *more):
    return cline_message(second, "user", f'<user_input mode="act">{text}</user_input>', *more)


def cline_call(second, name, arguments, result):
    called = {"type": "tool_use", "id": f"call_{second}", "name": name, "input": arguments}
    returned = {"type": "tool_result", "tool_use_id": f"call_{second}", "name": name, "content": result}
    return cline_message(second, "assistant", called), cline_message(second + 1, "user", returned)


def write_cline(folder, session, messages, *, agent="", **about):
    log = {"version": 1, "agent": "subagent" if agent else "lead", "sessionId": f"{session}__{agent}".rstrip("_")}
    name = f"{session}/{agent or session}.messages.json"
    manifest = {"session_id": session, "source": "cli", "interactive": True, "cwd": "/srv/shop", **about}
    files = {
        name: json.dumps(log | {"messages": messages}, indent=2),
        f"{session}/{session}.json": json.dumps(manifest),
    }
    return write(folder, files) / name


def turns(engine):
    """With a ! before the role of one that is untrusted."""
    select = "SELECT untrusted, role, body FROM passages JOIN texts ON hash = text_hash ORDER BY session_id, position"
    with closing(sqlite3.connect(engine.workspace / "catalog.db")) as catalog:
        return [f"{'!' * untrusted}{role}: {text}" for untrusted, role, text in catalog.execute(select)]


def read(engine, folder):
    report = engine.add(folder)
    assert (report.skipped, dict(report.not_understood)) == ([], {})
    return turns(engine)
