"""CPU time to read and chunk a folder's files, beside that of loading the same bytes into an FTS5 table.

python benchmarks/reading.py FOLDER [--suffix .rst.txt]
"""

import argparse
import os
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

from bethink.config import IndexConfig
from bethink.core.errors import UnreadableFileError
from bethink.ingest.chunker import SentenceChunker
from bethink.readers import default_readers, reader_for


def read_and_chunk(files, suffix):
    reader = reader_for(suffix, default_readers())
    chunker = SentenceChunker(IndexConfig().chunk_tokens, IndexConfig().overlap_tokens)
    for data in files:
        with suppress(UnreadableFileError):
            chunker.chunk(reader.read(data))


def load_fts5(files, suffix):
    with closing(sqlite3.connect(":memory:")) as db, db:
        db.execute("CREATE VIRTUAL TABLE files USING fts5(body, tokenize='porter unicode61')")
        db.executemany("INSERT INTO files VALUES (?)", ((data.decode(errors="replace"),) for data in files))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--suffix", default=".rst.txt")
    arguments = parser.parse_args()
    paths = [Path(folder, name) for folder, _, names in os.walk(arguments.folder) for name in names]
    files = [path.read_bytes() for path in paths if path.name.endswith(arguments.suffix)]
    seconds = {read_and_chunk: [], load_fts5: []}
    for _ in range(3):
        for job, runs in seconds.items():
            start = time.process_time()
            job(files, arguments.suffix)
            runs.append(time.process_time() - start)
    ours, peer = map(min, seconds.values())
    print(f"{len(files)} files, {sum(map(len, files)) / 1e6:.1f} MB, best of 3")
    print(f"read and chunk {ours:.2f} s, FTS5 load {peer:.2f} s, ratio {ours / peer:.2f}")


if __name__ == "__main__":
    main()
