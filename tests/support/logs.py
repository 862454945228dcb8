"""Small conversation logs in each harness's format, for tests to write."""

import json
import uuid
from datetime import UTC, datetime

START = datetime(2026, 3, 2, 9, 0, tzinfo=UTC).timestamp()


def iso(second):
    return datetime.fromtimestamp(START + second, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def jsonl(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def write(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(jsonl(records).encode())
    return path


def append(path, records):
    with path.open("ab") as file:
        file.write(jsonl(records).encode())


def plain(second, role, text, session="s-1", **more):
    return {"session": session, "time": iso(second), "role": role, "text": text, **more}


def claude(second, kind, content, session="c-1", **more):
    """A record's id follows from its time and content, as it would in a fork that copies it."""
    return {
        "type": kind,
        "uuid": str(uuid.uuid5(uuid.NAMESPACE_OID, f"{second} {content}")),
        "sessionId": session,
        "timestamp": iso(second),
        "cwd": "/srv/shop",
        "message": {"role": kind, "content": content},
        **more,
    }


def claude_call(second, tool, arguments, **more):
    return claude(
        second, "assistant", [{"type": "tool_use", "id": f"t{second}", "name": tool, "input": arguments}], **more
    )


def claude_result(second, text, failed=False, **more):
    """Answers the call of the second before."""
    result = {"type": "tool_result", "tool_use_id": f"t{second - 1}", "content": text, "is_error": failed}
    return claude(second, "user", [result], **more)


def claude_exchange(second, tool, arguments, text, failed=False, session="c-1", **more):
    """A call, and its result a second later."""
    call = claude_call(second, tool, arguments, session=session)
    return [call, claude_result(second + 1, text, failed, session=session, **more)]


def codex(second, envelope, **payload):
    return {"timestamp": iso(second), "type": envelope, "payload": payload}


def codex_header(session="x-1", **more):
    return codex(0, "session_meta", id=session, timestamp=iso(0), cwd="/srv/shop", **more)


def codex_prompt(second, text):
    return codex(second, "event_msg", type="user_message", message=text)


def codex_message(second, role, text):
    return codex(second, "response_item", type="message", role=role, content=[{"type": "output_text", "text": text}])


def codex_item(second, kind, **item):
    return codex(second, "event_msg", type="item_completed", item={"type": kind, **item})


def codex_exchange(second, tool, arguments, output):
    """A call and its result."""
    call = {"type": "function_call", "name": tool, "arguments": json.dumps(arguments), "call_id": f"c{second}"}
    result = {"type": "function_call_output", "call_id": f"c{second}", "output": output}
    return [codex(second, "response_item", **call), codex(second + 0.5, "response_item", **result)]


def openclaw_header(session="o-1", **more):
    return {"type": "session", "version": 3, "id": session, "timestamp": iso(0), "cwd": "/srv/shop", **more}


def openclaw(second, role, content, **more):
    message = {"role": role, "content": content, **more}
    return {"type": "message", "id": f"e{second}", "parentId": None, "timestamp": iso(second), "message": message}


def chatgpt(name, *messages):
    """Each message is (role, text), or (role, text, recipient), and the child of the one before."""
    mapping = {"root": {"parent": None, "message": None}}
    for second, (role, text, *recipient) in enumerate(messages):
        message = {
            "author": {"role": role},
            "create_time": START + second,
            "content": {"content_type": "text", "parts": [text]},
            "recipient": recipient[0] if recipient else "all",
        }
        mapping[f"{name}-{second}"] = {"parent": list(mapping)[-1], "message": message}
    last = list(mapping)[-1]
    return {"conversation_id": name, "title": name, "create_time": START, "current_node": last, "mapping": mapping}


def claude_ai(name, *messages):
    """Each message is (sender, content), where content is a text or a list of blocks."""
    listed = [
        {"uuid": f"{name}-{second}", "sender": sender, "created_at": iso(second)}
        | {"text" if isinstance(content, str) else "content": content}
        for second, (sender, content) in enumerate(messages)
    ]
    return {"uuid": name, "name": name, "created_at": iso(0), "chat_messages": listed}
