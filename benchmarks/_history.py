"""A workspace's random life for faults.py: the next call to make, and what must be true after the calls so far."""

import json
import os
import re
import shutil
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from bethink import Config, Engine, doctor, restore
from bethink.lexical import Index

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from support.fakes import WordEmbedder

# Every passage is a candidate, since which of many equal ones pass a cut depends on the order of their indexing.
CONFIG = Config.from_dict(
    {"memory": {"memory_characters": 10**6, "user_characters": 10**6}, "recall": {"candidates": 10_000}}
)
FILES = ("memory.md", "user.md", "notes.md")
WORDS = [
    f"{first}{second}" for first in ("ka", "lo", "mi", "nu", "pe", "ro") for second in ("bat", "dun", "fel", "gor")
]


def open_engine(workspace, config=CONFIG):
    return Engine.open(workspace, config=config, embedder=WordEmbedder(64))


class Call(NamedTuple):
    run: Callable  # in the process that is made to fail
    acknowledged: Callable = lambda: None  # here, if it returned


class History:
    """Each text has a mark, a word of its own. A call that did not return may have taken effect or not."""

    KINDS = ("add", "sync", "note", "edit", "save", "merge_segments", "forget", "restore")

    def __init__(self, workspace, files, chance, store=""):
        self.config = replace(CONFIG, store=store)
        self.workspace, self._files, self._chance = workspace, files, chance
        self._process = os.getpid()
        self._texts = {}
        self._kept = {}  # the marks that must be found, each with its kind
        self._gone, self._purged = set(), set()  # those that must not be found, and not be on disk
        self._documents, self._unread = {}, {}  # the marks of each file; those that the next sync has to read
        self._replaced = set()  # those that the next sync has to drop
        self._folders = [self._new_folder()[0]]
        self._log = self._folders[0] / "talk.jsonl"
        self._forgotten_turns = []
        self._once = {}  # acknowledged or not, these are stored at most once; each with whether it is untrusted
        with self.open() as engine:
            engine.add(self._folders[0])
            for work, acknowledged in [self.new_note() for _ in range(10)]:  # to correct and to forget
                work(engine)
                acknowledged()
        for call in (self._sync(), self._edit()):
            call.run()
            call.acknowledged()

    def open(self):
        return open_engine(self.workspace, self.config)

    def next_call(self, kind):
        """None if there is nothing to make it on."""
        return getattr(self, f"_{kind}")()

    def _text(self, words=12):
        mark = f"mark{len(self._texts):06}x"
        self._texts[mark] = " ".join([mark, *self._chance.choices(WORDS, k=words)]) + "."
        return mark, self._texts[mark]

    def _write(self, path):
        texts = dict(self._text(40) for _ in range(self._chance.randint(1, 4)))
        path.write_text("".join(f"# Part\n\n{text}\n\n" for text in texts.values()))
        self._documents[path] = set(texts)
        return dict.fromkeys(texts, "document")

    def _new_folder(self):
        folder = self._files / f"folder{len(self._texts)}"
        folder.mkdir(parents=True)
        return folder, {
            mark: kind for number in range(4) for mark, kind in self._write(folder / f"{number}.md").items()
        }

    def _on_engine(self, work, acknowledged=lambda: None):
        def run():
            engine = self.open()
            work(engine)
            if os.getpid() == self._process:  # In a fork it is never closed.
                engine.close()

        return Call(run, acknowledged)

    def _add(self):
        folder, marks = self._new_folder()

        def acknowledged():
            self._folders.append(folder)
            self._kept |= marks

        return self._on_engine(lambda engine: engine.add(folder), acknowledged)

    def _sync(self):
        folder = self._chance.choice(self._folders)
        changed, deleted = (folder / f"{number}.md" for number in self._chance.sample(range(4), 2))
        for mark in self._documents.pop(changed, set()) | self._documents.pop(deleted, set()):
            self._withdraw(mark)
            self._replaced.add(mark)
        deleted.unlink(missing_ok=True)
        self._unread |= self._write(changed)
        with self._log.open("a") as log:
            for role in ("owner", "assistant"):
                mark, text = self._text()
                self._unread[mark] = "turn"
                turn = {
                    "session": f"s{len(self._texts) // 200}",
                    "time": "2026-01-01T00:00:00Z",
                    "role": role,
                    "text": text,
                }
                log.write(json.dumps(turn) + "\n")

        def acknowledged():
            self._kept |= self._unread
            self._gone |= self._replaced
            self._unread, self._replaced = {}, set()

        return self._on_engine(lambda engine: engine.sync(), acknowledged)

    def _note(self):
        work, acknowledged = self.new_note()
        return self._on_engine(work, acknowledged)

    def new_note(self):
        """What writes it, given an engine and returning its mark, and what to call once that has returned."""
        (mark, text), is_tainted = self._text(), self._chance.random() < 0.5
        self._once[mark] = is_tainted

        def work(engine):
            session = engine.session(mark.replace("mark", "session"))
            if is_tainted:
                session.taint("read a web page")
            session.note(text)
            return mark

        return work, lambda: self._kept.update({mark: "untrusted note" if is_tainted else "note"})

    def _edit(self):
        """An identity entry is added or replaced."""
        (mark, text), old = self._text(), self._take("entry") if self._chance.random() < 0.5 else None
        return self._on_engine(
            lambda engine: (
                engine.memory.replace("memory", find(engine, old)[0].content, text)
                if old
                else engine.memory.add("memory", text)
            ),
            lambda: self._kept.update({mark: "entry"}),
        )

    def _save(self):
        """The owner saves two files in an editor. That counts as acknowledged at once."""
        if self.config.store:
            return None
        for name, kind, layout in (("notes.md", "note", "\n## note\n{}\n"), ("user.md", "owner's entry", "- {}\n")):
            (mark, text), path = self._text(), self.workspace / name
            if path.exists():  # A restore that was cut short has set it aside.
                path.write_bytes(path.read_bytes() + layout.format(text).encode())
                self._kept[mark] = kind
        return self._on_engine(lambda engine: engine.status())

    def _merge_segments(self):
        def work():
            for folder in sorted(self.workspace.glob("index/keyword-*"))[:1]:
                if "unfinished" not in folder.name and (folder / "manifest.json").exists():
                    with Index.open(folder).writer() as writer:
                        writer.merge()
                        writer.commit()

        return Call(work)

    def _forget(self):
        kind = self._chance.choice(["note", "untrusted note", "entry", "turn"])
        if (mark := self._take(kind)) is None:
            return None
        if kind == "turn":
            self._forgotten_turns.append(mark)
        return self._on_engine(
            lambda engine: engine.forget(engine.recall(mark, syntax=True).primary[0].id), lambda: self._purged.add(mark)
        )

    def _restore(self):
        """Of a backup that was just made, so the same must be there whether it ends or not."""
        with self.open() as engine:
            path = engine.backup(self._files / "backup.zip", overwrite=True).path
        return Call(lambda: restore(path, self.workspace, config=self.config, force=True))

    def _take(self, kind):
        marks = [mark for mark, its_kind in self._kept.items() if its_kind == kind]
        return self._withdraw(self._chance.choice(marks)) if marks else None

    def _withdraw(self, mark):
        self._kept.pop(mark, None)
        self._unread.pop(mark, None)
        return mark

    def discard_what_was_set_aside(self):
        for folder in (self.workspace / "set-aside", *self.workspace.glob(".restoring-*")):
            shutil.rmtree(folder, ignore_errors=True)

    def problems(self):
        """What `doctor` finds before anything else has run, and then what is missing or has come back."""
        findings = doctor(self.workspace, config=self.config).findings
        yield from (f"{each.subject}: {each.message}" for each in findings if each.state in ("fault", "mended"))
        with self.open() as engine:
            yield from self._problems_in(engine)
        if self.config.store:
            with open_engine(self._files / "other machine", self.config) as engine:
                yield from (f"on another machine, {each}" for each in self._problems_in(engine))

    def _problems_in(self, engine):
        with engine._catalog.write() as db:  # A commit that is still on its way ends first.
            stored = db.run("SELECT body, untrusted FROM passages JOIN texts ON hash = text_hash")
        held = Counter((mark, bool(untrusted)) for body, untrusted in stored for mark in marks_in(body))
        for mark, is_untrusted in self._once.items():
            if held[mark, is_untrusted] > 1 or held[mark, not is_untrusted]:
                yield f"{mark} is stored twice, or under another label"
        found = hits_by_mark(engine, [*self._kept, *self._gone, *self._purged])
        written = set(marks_in("".join((engine.workspace / name).read_text() for name in FILES)))
        for mark, kind in self._kept.items():
            if mark not in found or (kind not in ("document", "turn") and mark not in written):
                yield f"the {kind} {mark} is missing"
            elif self._texts[mark] not in found[mark].content:
                yield f"the {kind} {mark} has other words"
            elif found[mark].labels.untrusted != (kind == "untrusted note"):
                yield f"the {kind} {mark} has other labels"
        yield from (f"{mark} has come back" for mark in (self._gone | self._purged) & found.keys())
        for path in filter(Path.is_file, engine.workspace.rglob("*")):
            held = self._purged.intersection(marks_in(path.read_bytes().decode("latin-1")))
            yield from (f"the forgotten {mark} is in {path.name}" for mark in held)

    def differences(self):
        """From a workspace that is built afresh, without a fault, from the same files."""
        fresh = self._files / "fresh"
        fresh.mkdir()
        with self.open() as engine:
            engine.sync()
            for name in FILES:
                shutil.copy(self.workspace / name, fresh)
            with open_engine(fresh) as built:
                built.add([each.path for each in engine.status().collections])
                for mark in self._forgotten_turns:
                    if not find(engine, mark):
                        built.forget(find(built, mark)[0].id)
                if engine.status().kinds != built.status().kinds:
                    yield f"it holds {engine.status().kinds}, and a fresh one {built.status().kinds}"
                if self._rankings(engine, queries := self._queries()) != self._rankings(built, queries):
                    yield "recall differs from a fresh workspace's"
        shutil.rmtree(fresh)

    def _queries(self):
        return [" ".join(self._chance.sample(WORDS, 3)) for _ in range(10)]

    def _rankings(self, engine, queries):
        return [_ranking(engine, query) for query in queries]


def hits_by_mark(engine, marks):
    hits = [hit for start in range(0, len(marks), 60) for hit in find(engine, *marks[start : start + 60])]
    return {mark: hit for hit in hits for mark in marks_in(hit.content)}


def find(engine, *marks):
    """Without a line in the recall log, which would hold the marks."""
    return engine.preview(" ".join(marks), limit=100, syntax=True).primary


def marks_in(text):
    return re.findall(r"mark\d{6}x", text)


def _ranking(engine, query):
    """Hits with equal scores may stand in any order."""
    hits = engine.recall(query, limit=10).primary
    return sorted(
        (round(hit.score, 6), hit.content, hit.kind, str(hit.labels)) for hit in hits if hit.score > hits[-1].score
    )
