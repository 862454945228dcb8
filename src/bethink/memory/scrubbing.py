"""Takes forgotten text out of the workspace's own logs, and finds it in files that are not ours to change."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from bethink.core import disk
from bethink.memory import recall_log
from bethink.memory.quoting import Traces
from bethink.store.tables.memory_files import NAMES

_PURGED = (*NAMES, "index", "logs", recall_log.FOLDER, *(f"catalog.db{end}" for end in ("", "-wal", "-shm")))
_BLOCK_BYTES = 4_000_000
_OVERLAP_BYTES = 4096


def scrub_logs(workspace: Path, traces: Traces, ids: Collection[str], sessions: Collection[str]) -> None:
    def scrub_recall(line: bytes) -> bytes:
        try:
            entry = json.loads(line)
            kept = [hit for hit in entry["hits"] if hit["id"] not in ids]
            found_it = any(hit["id"] in ids and not hit.get("weak") for hit in entry["hits"])
            is_telling = found_it or entry["session"] in sessions or traces.hinted_at_in(entry["query"])
        except (ValueError, KeyError, TypeError):  # torn by a full disk
            return scrub_message(line)
        scrubbed = entry | {"hits": kept} | ({"query": ""} if is_telling else {})
        return line if scrubbed == entry else json.dumps(scrubbed, separators=(",", ":")).encode()

    def scrub_message(line: bytes) -> bytes:
        return b"" if traces.quoted_in(line.decode(errors="replace")) else line

    for folder, scrub in ((recall_log.FOLDER, scrub_recall), ("logs", scrub_message)):
        for path in _files_in(workspace / folder):
            _overwrite_lines(path, scrub)


def other_files_quoting(workspace: Path, traces: Traces) -> Iterator[Path]:
    """Such as an editor's swap file."""
    for entry in sorted(workspace.iterdir()):
        if entry.name not in _PURGED:
            yield from (path for path in _files_in(entry) if _holds(path, traces))


def _files_in(place: Path) -> list[Path]:
    return [path for path in (place, *sorted(place.rglob("*"))) if path.is_file() and not path.is_symlink()]


def _overwrite_lines(path: Path, scrub: Callable[[bytes], bytes]) -> None:
    """In place and padded to the same length, so that a line which another process appends meanwhile is safe."""
    with path.open("rb") as reader, path.open("r+b") as writer:
        offset = 0
        for line in reader:
            old = line.removesuffix(b"\n")
            if (new := scrub(old)) != old:
                writer.seek(offset)
                writer.write((new if len(new) <= len(old) else b"").ljust(len(old)))
            offset += len(line)
        writer.flush()
        disk.flush(writer.fileno())


def _holds(path: Path, traces: Traces) -> bool:
    try:
        with path.open("rb") as file:
            tail = b""
            while block := file.read(_BLOCK_BYTES):
                if traces.quoted_in((tail + block).decode(errors="replace")):
                    return True
                tail = block[-_OVERLAP_BYTES:]
    except FileNotFoundError:
        pass
    return False
