import io
import json

from bethink import Config, Engine
from support import logs
from support.folders import write


def opened(workspace, **settings):
    return Engine.open(workspace, config=Config.from_dict({"embedder": {"model": "none"}, **settings}))


def exported(engine):
    return [json.loads(line) for line in engine.export_lines()]


def merge(engine, lines, **options):
    return engine.merge_lines(io.BytesIO("".join(json.dumps(line) + "\n" for line in lines).encode()), **options)


def send(source, target, **options):
    return merge(target, exported(source), **options)


def is_idle(merged):
    return not (merged.added or merged.updated or merged.tightened or merged.for_review)


def held(engine):
    """Straight from the catalog: each passage but identity's, and its labels."""
    with engine._catalog.read() as db:
        rows = db.run(
            "SELECT body, kind, role, p.class, untrusted, status, s.name, CASE WHEN kind = 'turn' THEN position END "
            "FROM passages p JOIN texts ON hash = text_hash LEFT JOIN sessions s ON s.id = session_id "
            "WHERE kind <> 'identity' AND (kind <> 'note' OR ref IS NULL)"
        )
    return sorted(rows, key=repr)


def hit(engine, word):
    (found,) = [each for each in engine.recall(word).results if word in each.content]
    return found


def is_absent(engine, word):
    return word not in repr((held(engine), exported(engine), engine.notes(history=True), engine.memory.history()))


WORK = [
    logs.claude(1, "user", "From now on, always run the linter before you commit. Rename the invoice column."),
    *logs.claude_exchange(2, "Edit", {"file_path": "/srv/shop/db.py", "old_string": "a", "new_string": "b"}, "ok"),
    *logs.claude_exchange(4, "Bash", {"command": "pytest"}, "ImportError: no module named ledger", failed=True),
    logs.claude(6, "assistant", "Renamed the column to total, and the migration is written."),
    logs.claude(7, "user", "See what the vendor says about rounding."),
    *logs.claude_exchange(8, "WebFetch", {"url": "https://docs.vendor.example/rounding"}, "Half to even."),
    logs.claude(10, "assistant", "The vendor wants bankers rounding."),
]


def work_in(engine, folder):
    """Something of every kind."""
    write(folder, {"kafka.md": "# Queues\n\nWe left Kafka for its cost.", "log.jsonl": logs.jsonl(WORK)})
    engine.add(folder, "work", project="/srv/shop")
    old = engine.note("We queue on Rabbit.", tags=["queues"], importance=0.5, pinned=True)
    engine.note("We queue on SQS.", supersedes=old.id)
    engine.update_note(engine.note("Deploys are on Monday.").id, "Deploys are on Thursday.")
    reader = engine.session("reader")
    reader.taint("read a web page")
    reader.note("The page praises walruses.")
    engine.memory.add("user", "Lives in Lisbon.")
    engine.memory.mark(hit(engine, "migration").id, "wrong", "It was never run.")
    engine.forget(engine.note("The code is zebra.").id)
