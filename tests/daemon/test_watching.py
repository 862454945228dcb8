import contextlib
import errno
import json
import os
import shutil
import sys
import threading

import pytest
import watchfiles

from bethink import Activity, Engine, SyncFinished
from bethink.ingest import watch_jobs
from bethink.ingest.watch_state import Pause
from support.daemon import eventually
from support.fakes import UnreachableEmbedder, WordEmbedder
from support.folders import files_with, write


class Watching:
    def __init__(self, engine):
        self.watcher, self.events = engine.watcher(), []

    @property
    def activity(self):
        return next((each for each in self.events[::-1] if isinstance(each, Activity)), Activity("reading"))

    @property
    def reports(self):
        return [each.report for each in self.events[:] if isinstance(each, SyncFinished)]

    def run(self, stop):
        for event in self.watcher.run(stop):
            self.events.append(event)


@contextlib.contextmanager
def watching(engine):
    watch, stop = Watching(engine), threading.Event()
    thread = threading.Thread(target=watch.run, args=[stop])
    thread.start()
    try:
        eventually(lambda: watch.activity.stage == "idle")
        yield watch
    finally:
        stop.set()
        thread.join()


def turn(text):
    return json.dumps({"session": "s", "time": "2026-09-20T14:02:00Z", "role": "owner", "text": text}) + "\n"


def test_edits_moves_and_deletions_are_followed_and_embedded(engine, folder):
    engine.add(write(folder, {"edited.md": "apple", "deleted.md": "apple", "old/deep/moved.md": "cherry"}))
    with watching(engine):
        write(folder, {"edited.md": "banana", "new/deep/made.md": "banana bread", "broken.pdf": b"?"})
        (folder / "deleted.md").unlink()
        (folder / "old").rename(folder / "renamed")
        eventually(lambda: files_with(engine, "banana") == ["edited.md", "made.md"] and not files_with(engine, "apple"))
        eventually(lambda: engine.status().passages == 3 and not engine.status().vectors_missing)
    report = engine.sync()
    assert (report.added, report.updated, report.removed) == (0, 0, 0)


def test_a_change_costs_no_look_at_the_other_files(engine, folder):
    engine.add(write(folder, {"chat.jsonl": turn("first")} | {f"{n % 3}/{n}.md": f"text {n}" for n in range(30)}))
    with watching(engine) as watch:
        watch.events.clear()
        with (folder / "chat.jsonl").open("a") as log:
            log.write(turn("zeppelin"))
        write(folder, {"1/1.md": "zeppelin, again"})
        eventually(lambda: sum(report.updated for report in watch.reports) == 2)
    assert sum(report.passages for report in watch.reports) == 2
    assert sum(report.unchanged for report in watch.reports) < 5


def test_a_changed_file_is_left_out_if_a_sync_would_leave_it_out(engine, folder):
    engine.add(write(folder, {".gitignore": "build/\n", "later/a.md": "apple"}), exclude="*.txt")
    with watching(engine):
        write(folder, dict.fromkeys(["build/x.md", ".hidden/x.md", "node_modules/x.md", "x.txt", "kept.md"], "pear"))
        write(folder, {"later/.gitignore": "a.md\n"})
        eventually(lambda: files_with(engine, "pear") and not files_with(engine, "apple"))
    assert files_with(engine, "pear") == ["kept.md"]


def test_a_file_that_is_a_collection_is_followed_when_an_editor_replaces_it(engine, folder):
    engine.add(write(folder, {"todo.md": "apple"}) / "todo.md")
    with watching(engine):
        for word in ("banana", "cherry"):
            (write(folder, {"draft.md": word}) / "draft.md").replace(folder / "todo.md")
            eventually(lambda word=word: files_with(engine, word) == ["todo.md"])


def test_a_collection_that_another_process_adds_is_embedded_and_watched(engine, folder):
    with watching(engine), Engine.open(engine.workspace, embedder=WordEmbedder()) as other:
        assert other.add(write(folder, {"a.md": "apple"}), embed=False).added == 1
        eventually(lambda: not engine.status().vectors_missing)
        write(folder, {"b.md": "banana"})
        eventually(lambda: files_with(engine, "banana"))


def test_a_missing_drive_stops_nothing_and_is_read_when_it_returns(engine, folder, tmp_path):
    drive = write(tmp_path / "drive", {"kept.md": "apple"})
    engine.add([drive, folder])
    drive.rename(tmp_path / "away")
    with watching(engine):
        write(folder, {"b.md": "banana"})
        eventually(lambda: files_with(engine, "banana"))
        assert files_with(engine, "apple") == ["kept.md"]
        write(tmp_path / "away", {"c.md": "cherry"}).rename(drive)
        eventually(lambda: files_with(engine, "cherry"))
        shutil.rmtree(drive)
        write(drive, {"d.md": "damson"})
        eventually(lambda: files_with(engine, "damson"))


@pytest.mark.skipif(sys.platform != "linux", reason="platform: other systems have no such names")
def test_a_name_that_is_not_unicode_does_not_end_the_watch(engine, folder, monkeypatch):
    monkeypatch.setattr(watch_jobs, "_POLL_SECONDS", 0.1)
    engine.add(folder)
    with watching(engine) as watch:
        write(folder, {os.fsdecode(b"caf\xe9.md"): "apple"})
        eventually(lambda: files_with(engine, "apple") and not watch.activity.polled)


@pytest.fixture
def no_watches_left(monkeypatch):
    def watch(*paths, **options):
        raise OSError(errno.ENOSPC, "OS file watch limit reached")
        yield

    monkeypatch.setattr(watchfiles, "watch", watch)


@pytest.mark.usefixtures("no_watches_left")
def test_a_collection_is_polled_when_the_systems_watches_run_out(engine, folder, monkeypatch):
    monkeypatch.setattr(watch_jobs, "_POLL_SECONDS", 0.1)
    monkeypatch.setattr(watch_jobs, "_REST_PER_SCAN", 0)
    engine.add(folder)
    with watching(engine) as watch:
        write(folder, {"a.md": "apple"})
        eventually(lambda: files_with(engine, "apple"))
        assert watch.activity.polled == ("notes",)


@pytest.mark.usefixtures("no_watches_left")
def test_a_log_that_is_asked_for_is_read_without_waiting_for_a_scan(engine, folder, monkeypatch):
    monkeypatch.setattr(watch_jobs, "_POLL_SECONDS", 1e6)
    engine.add(folder)
    with watching(engine) as watch:
        write(folder, {"chat.jsonl": turn("apple"), "other.jsonl": turn("apple pie")})
        for path in ("/in/no/collection", "\0", str(folder / "chat.jsonl")):
            watch.watcher.read_soon(path)
        assert eventually(lambda: files_with(engine, "apple")) == ["chat.jsonl"]


def test_nothing_is_read_during_a_pause_and_nothing_is_missed(engine, folder):
    engine.add(write(folder, {"a.md": "apple"}), embed=False)
    Pause(engine.workspace).set(True)
    stop = threading.Event()
    with contextlib.closing(engine.watcher().run(stop)) as events:
        write(folder, {"b.md": "banana"})
        assert next(events).paused
        assert (engine.status().passages, engine.status().vectors_missing) == (1, 1)
        Pause(engine.workspace).set(False)
        assert any(isinstance(event, SyncFinished) and event.report.embedded for event in events)
        eventually(lambda: files_with(engine, "banana") or not next(events))


def test_a_model_that_fails_is_reported_while_reading_goes_on(tmp_path, folder):
    with Engine.open(tmp_path / "workspace", embedder=UnreachableEmbedder()) as engine:
        engine.add(write(folder, {"a.md": "apple"}), embed=False)
        with watching(engine) as watch:
            eventually(lambda: "server is away" in (watch.activity.problem or ""))
            write(folder, {"b.md": "banana"})
            eventually(lambda: files_with(engine, "banana"))
