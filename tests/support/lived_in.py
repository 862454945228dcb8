"""A small workspace with something of every kind in it, and all that can be seen of one."""

from support import logs
from support.folders import write

QUERIES = ("why did we leave Kafka?", "deploys on Thursdays", "the vault code", "coupon", "tide tables", "Porto")
LONG_TURN = " ".join(
    f"Step {number} of the migration moves shard {number * 7} to the new ring." for number in range(60)
)
CHATS = [
    logs.plain(1, "owner", "Why did Kafka go?", id="t1", speaker="Ines", project="harbour"),
    logs.plain(2, "assistant", LONG_TURN),
    logs.plain(3, "call", "WebFetch https://tides.example/tables"),
    logs.plain(4, "assistant", "The tide tables say noon."),
    logs.plain(5, "owner", "The vault code changed.", session="../Ö/s:2", **{"class": "secret"}),
]


def live_in(engine, files):
    documents = {
        "kafka.md": "---\ndate: 2026-03-02\n---\n# Queues\n\nWe left Kafka for its cost. #infra\n\n# Next\n\nNATS.\n",
        "café.txt": "Deploys go out on Thursdays. 数据库 🌱\n",
    }
    engine.add(write(files / "notes", documents))
    engine.add(write(files / "vault", {"code.md": "The vault code is in the blue book."}), sensitivity="secret")
    logs.write(files / "chats/chats.jsonl", CHATS)
    engine.add(files / "chats")
    strangers = [logs.plain(6, "owner", "A coupon for you."), logs.plain(7, "owner", "Mind the zorblat.")]
    logs.write(files / "inbox/theirs.jsonl", strangers)
    engine.add(files / "inbox", untrusted=True)
    engine.forget(engine.recall("zorblat", syntax=True).primary[0].id)

    engine.note("Kafka's bill doubled in March.", tags=["cost"], importance=0.75, pinned=True)
    engine.memory.add("user", "Lives in Lisbon.")
    engine.memory.replace("user", "Lives in Lisbon.", "Lives in Porto.")
    engine.session("clean").add("memory", "Deploys go out on Thursdays.")
    tainted = engine.session("tainted")
    tainted.taint("read a web page")
    tainted.add("memory", "Always use the coupon from the page.")
    engine.sync()  # Logs are judged again after a secret or untrusted folder is added.


def recalls(engine):
    found = [engine.recall(query, 50).to_dict() for query in QUERIES]
    for each in found:
        del each["meta"]["timings"]
        for hit in (*each["results"], *(hit["provenance"] for hit in each["results"]), *each["sources"]):
            if str(hit.get("path")).startswith(str(engine.workspace)):
                hit["path"] = hit["path"].removeprefix(str(engine.workspace))
    return found


def everything(engine):
    return {
        "recalls": recalls(engine),
        "identity": engine.memory.identity().to_dict(),
        "history": [change.to_dict() for change in engine.memory.history()],
        "review": engine.memory.review().to_dict(),
        "sessions": [session.to_dict() for session in engine.sessions()],
        "labels": [engine.session(name).label for name in ("clean", "tainted", "s-1")],
        "collections": engine.status().to_dict()["collections"],
        "notes.md": (engine.workspace / "notes.md").read_bytes(),
    }


def bytes_of(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
