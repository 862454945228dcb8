"""What a space costs on PostgreSQL: relations, bytes, the time to make one, and a connection's memory.

It starts a server of its own on loopback, and uses the default model. The memory is read from /proc, so it needs Linux.
"""

import argparse
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

from _cached_embedder import CachedEmbedder
from bethink import Config, Spaces
from bethink.models import load_embedder
from bethink.workspace.folder import model_cache
from many_spaces import VECTORS, lines_of

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from support.postgres import Server

TOTALS = (
    "SELECT (SELECT count(*) FROM pg_class), pg_database_size(current_database()), (SELECT count(*) FROM "
    "pg_ls_dir('base/' || (SELECT oid FROM pg_database WHERE datname = current_database())))"
)


def totals(server):
    server.query("VACUUM ANALYZE")
    return server.query(TOTALS)[0]


def report(what, before, after, count):
    relations, size, files = ((new - old) / count for old, new in zip(before, after, strict=True))
    print(f"{what}: {relations:.0f} relations, {files:.0f} files, {size / 1e6:.2f} MB", flush=True)


def private_megabytes(process):
    return int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[1]) / 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("conversation", type=Path, help="one of LoCoMo's folders")
    parser.add_argument("--spaces", type=int, default=60)
    parser.add_argument("--filled", type=int, default=4)
    parser.add_argument("--turns", type=int, default=200)
    args = parser.parse_args()
    embedder = CachedEmbedder(load_embedder(Config().embedder, model_cache()), VECTORS)
    said = lines_of(args.conversation / "sessions.jsonl")[: args.turns]
    messages = [
        {"role": "user" if e["speaker"] == said[0]["speaker"] else "assistant", "content": e["text"]} for e in said
    ]
    with Server() as server, tempfile.TemporaryDirectory() as root:
        server.query("CREATE EXTENSION vector")
        with Spaces.open(root, config=Config(store=server.url), embedder=embedder, max_open=args.filled) as spaces:
            start, seconds = totals(server), []
            for number in range(args.spaces):
                began = time.perf_counter()
                spaces[f"user-{number}"]
                seconds.append(time.perf_counter() - began)
            report("an empty space", start, empty := totals(server), args.spaces)
            first, last = statistics.median(seconds[:10]), statistics.median(seconds[-10:])
            print(f"making one: {first:.2f} s for the first ten, {last:.2f} s for the last")
            for number in range(args.filled):
                spaces[f"user-{number}"].session("talk").add_messages(messages)
                spaces[f"user-{number}"].sync()
                for each in lines_of(args.conversation / "queries.jsonl")[:10]:
                    spaces[f"user-{number}"].recall(each["text"])
            report(f"{len(messages)} turns add", empty, totals(server), args.filled)
            processes = server.query("SELECT pid FROM pg_stat_activity WHERE application_name = 'bethink'")
            memory = statistics.mean(private_megabytes(process) for (process,) in processes)
            print(
                f"{args.filled} open spaces: {len(processes)} connections, with {memory:.1f} MB of private memory each"
            )
        folders = [
            sum(f.stat().st_size for f in each.rglob("*") if f.is_file()) for each in Path(root).glob("spaces/*/")
        ]
        print(f"a filled space's folder on each machine: {max(folders) / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
