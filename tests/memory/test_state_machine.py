"""Random sessions act on a real workspace and on a simple model of it, and the two must agree at every step.

`MACHINE_SEEDS=100 pytest tests/memory/test_state_machine.py` runs more of them.
"""

import os
import random
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import pytest

from bethink import Labels, RefusedError, Sensitivity
from bethink.core.projects import split_entry
from support import logs
from support.hooked import Hooked
from support.workspaces import entries, files_of

LIMIT = 60
CLEAN = Labels()
SITES = ("one.test", "two.test", "github.com/acme/shop")


class Text(NamedTuple):
    """What shaped a text: sites, None for an unknown source, and other texts. `name` is a vouch that covers them."""

    shaped_by: tuple = ()
    sensitivity: Sensitivity = Sensitivity.PRIVATE
    name: object = None

    def __repr__(self):
        return f"Text({self.name})"  # In full it can be exponentially long.


OWNERS = Text()


@dataclass
class Model:
    read: dict = field(default_factory=dict)  # by session: a Text for each thing that it read
    vouched: dict = field(default_factory=dict)  # by what the owner named: the names that it covers
    epochs: dict = field(default_factory=dict)
    identity: dict = field(default_factory=lambda: {"memory": [], "user": []})
    notes: dict = field(default_factory=dict)  # by text: (kind, id, the file that it is proposed for)
    replaced: list = field(default_factory=list)
    texts: dict = field(default_factory=dict)  # every text that was written, with its Text
    files: dict = field(default_factory=dict)  # by path: the text in it
    judged: dict = field(default_factory=dict)

    def labels(self, text):
        return Labels(text.sensitivity, self.is_untrusted(text))

    def is_untrusted(self, text):
        covered = set().union(*self.vouched.values())
        if not isinstance(text, Text):
            return text is None or text not in covered
        if id(text) not in self.judged:
            self.judged[id(text)] = text, text.name not in covered and any(map(self.is_untrusted, text.shaped_by))
        return self.judged[id(text)][1]

    def said_by(self, session, *more):
        return joined(*self.read[session], *more)

    def give(self, session, text):
        self.read[session].append(Text((text,), text.sensitivity, (session, len(self.read[session]))))


def joined(*texts):
    return Text(texts, max(each.sensitivity for each in (OWNERS, *texts)))


class Machine:
    def __init__(self, open_engine, folder, seed):
        self.random = random.Random(seed)
        self.clearance = ["private", "secret"][seed % 2]
        settings = {
            "memory": {"memory_characters": LIMIT, "user_characters": LIMIT},
            "trust": {"agent_clearance": self.clearance},
        }
        self.open = lambda: open_engine(**settings)
        self.engine, self.model, self.done = self.open(), Model(), Counter()
        self.folder, self.hooked = folder, {}
        (folder / "docs").mkdir()
        self.engine.add(folder / "docs")
        self.begin()

    def step(self):
        self.name = self.random.choice(list(self.hooked)[-3:])
        self.agent, self.file = self.hooked[self.name].session, self.random.choice(["memory", "user"])
        weights = {"add": 8, "note": 2, "replace": 3, "remove": 3, "consolidate": 2, "recall": 5, "taint": 1}
        weights |= {"begin": 4, "fork": 1, "compact": 1, "restart": 1, "promote": 2, "fetch": 4, "start_child": 1}
        weights |= {"write": 2, "rename": 1, "read_file": 1, "vouch": 3, "withdraw": 2}
        (action,) = self.random.choices(list(weights), list(weights.values()))
        getattr(self, action)()
        self.check(every_session=action in ("vouch", "withdraw"))

    @property
    def label(self):
        return self.model.labels(self.model.said_by(self.name))

    def new_text(self, *repeating):
        text = f"w{len(self.model.texts)}x{'y' * self.random.randrange(14)}"
        old = (self.model.texts[each] for each in repeating if each in self.model.identity[self.file])
        self.model.texts[text] = self.model.said_by(self.name, *old)
        return text

    def some_entry(self):
        held = self.model.identity[self.file]
        return self.random.choice(held if held and self.random.random() < 0.85 else ["stale"])

    def keep_note(self, text, kind, note_id=None, proposed_for=None):
        if note_id is None:
            note_id = next(note.id for note in self.engine.memory.history(limit=1)[0].notes_added if note.text == text)
        self.model.notes[text] = kind, note_id, proposed_for
        self.model.texts[text] = joined(self.model.texts[text])._replace(name=f"note:{note_id}")

    def add(self):
        held = self.model.identity[self.file]
        text = held[0] if held and self.label == CLEAN and self.random.random() < 0.1 else self.new_text()
        if self.label == CLEAN:
            self.edit(lambda: self.agent.add(self.file, text), [], [text])
        else:
            saved = self.agent.add(self.file, text)
            assert saved.saved_as_note
            self.keep_note(text, "note", saved.id, self.file)

    def note(self):
        text = self.new_text()
        self.keep_note(text, "note", self.agent.note(text).id)

    def replace(self):
        new = self.new_text(old := self.some_entry())
        if self.edit(lambda: self.agent.replace(self.file, old, new), [old], [new]):
            self.model.replaced.append(old)

    def remove(self):
        old = self.some_entry()
        if self.edit(lambda: self.agent.remove(self.file, old), [old], []):
            self.keep_note(old, "dropped")

    def consolidate(self):
        old = [self.some_entry(), self.some_entry()]
        new = [self.new_text(*old)]
        if self.edit(lambda: self.agent.consolidate(self.file, old, new), old, new):
            for text in old:
                self.keep_note(text, "moved")

    def promote(self):
        if proposed := [(text, note_id, file) for text, (_, note_id, file) in self.model.notes.items() if file]:
            text, note_id, self.file = self.random.choice(proposed)
            if self.edit(lambda: self.engine.memory.promote(note_id), [], [text], by_owner=True):
                del self.model.notes[text]
                self.model.texts[text] = OWNERS

    def edit(self, call, old, new, by_owner=False):
        held = self.model.identity[self.file]
        after = [text for text in held if text not in old]
        is_allowed = (
            (by_owner or self.label == CLEAN) and len(after) == len(held) - len(old) and not set(new) & set(after)
        )
        if is_allowed and sum(map(len, after + new)) <= LIMIT:
            call()
            place = min(map(held.index, old), default=len(after))
            self.model.identity[self.file] = after[:place] + new + after[place:]
            return True
        before = files_of(self.engine), self.engine.memory.history(limit=1)
        with pytest.raises(RefusedError):
            call()
        assert (files_of(self.engine), self.engine.memory.history(limit=1)) == before
        self.done["refused"] += 1
        return False

    def recall(self):
        if not (stored := [*self.model.notes, *self.model.files.values()]):
            return
        text, asks, was_tainted = self.random.choice(stored), self.random.random() < 0.4, self.label.untrusted
        hits = self.agent.recall(text, include_untrusted=asks).results

        def may_read(labels):
            is_cleared = labels.sensitivity <= Sensitivity.parse(self.clearance)
            return is_cleared and (asks or was_tainted or not labels.untrusted)

        assert (text in [hit.content for hit in hits]) == may_read(self.model.labels(self.model.texts[text]))
        for hit in hits:
            assert hit.labels == self.model.labels(self.model.texts[hit.content]) and may_read(hit.labels)
            self.model.give(self.name, self.model.texts[hit.content])

    def taint(self):
        labels = self.random.choice([Labels(untrusted=True), Labels(Sensitivity.SECRET), Labels(Sensitivity.PUBLIC)])
        self.agent.taint("read something", labels)
        self.model.give(self.name, Text((None,) * labels.untrusted, labels.sensitivity))

    def fetch(self):
        self.hooked[self.name].fetch(site := self.random.choice(SITES))
        self.model.give(self.name, Text((site,)))

    def begin(self, **start):
        name = f"s{len(self.hooked)}"
        self.hooked[name], self.model.read[name] = Hooked(self.engine, name, folder=self.folder, **start), []
        for held in self.model.identity.values():
            for text in held:
                self.model.give(name, self.model.texts[text])
        return name

    def fork(self):
        self.hooked[name := self.begin()].session.inherit(self.agent)
        self.model.give(name, self.model.said_by(self.name))

    def start_child(self):
        """As with `claude -p PROMPT`."""
        name = self.begin(shells=[{"harness": "claude-code", "sessionKey": self.name}])
        self.model.give(name, self.model.said_by(self.name))
        self.name = name
        log = self.folder / f"{name}.jsonl"
        self.model.files[log] = prompt = self.new_text()
        self.model.texts[prompt] = joined(self.model.read[name][-1])  # It was worded before identity was given.
        logs.write(log, [logs.claude(1, "user", prompt, name)])
        self.hooked[name].tell("stop", transcriptPath=str(log))

    def write(self):
        text, hooked = self.new_text(), self.hooked[self.name]
        path, post = self.folder / f"docs/{len(self.model.texts)}.md", self.random.random() < 0.7
        if command := self.random.choice([None, "unzip a.zip -d docs", "git apply a.patch", f"cp /a.md {path}"]):
            hooked.use("Bash", lambda: path.write_text(text), post=post, command=command)
            hooked.tell("stop")
        else:
            hooked.write(path, text, post=post)
        self.model.files[path] = text
        self.engine.sync("docs")

    def some_document(self):
        return self.random.choice([path for path in self.model.files if path.suffix == ".md"] or [None])

    def rename(self):
        if path := self.some_document():
            self.model.files[path.rename(path.with_stem(path.stem + "0" * 4))] = self.model.files.pop(path)
            self.engine.sync("docs")

    def read_file(self):
        if path := self.some_document():
            self.hooked[self.name].use("Read", file_path=str(path))
            self.model.give(self.name, self.model.texts[self.model.files[path]])

    def vouch(self):
        notes = [f"note:{note_id}" for _, note_id, _ in self.model.notes.values()]
        name = self.random.choice([*SITES, f"session:{self.name}", *notes[-1:]])
        self.done["vouched"] += self.engine.memory.vouch(name).vouched
        is_session = name.startswith("session:")
        self.model.vouched[name] = {each.name for each in self.model.read[self.name]} if is_session else {name}
        self.model.judged.clear()

    def withdraw(self):
        if not self.model.vouched:
            return
        del self.model.vouched[name := self.random.choice(list(self.model.vouched))]
        self.model.judged.clear()
        for note in self.engine.memory.withdraw(name).for_review:
            assert self.model.is_untrusted(self.model.texts[note.text])
            self.model.identity[file := note.file.removesuffix(".md")].remove(note.text)
            self.keep_note(note.text, "note", note.id, file)

    def compact(self):
        self.model.epochs[self.name] = self.model.epochs.get(self.name, 0) + 1
        assert self.agent.new_epoch() == self.model.epochs[self.name]

    def restart(self):
        self.engine.close()
        self.engine = self.open()
        for hooked in self.hooked.values():
            hooked.engine = self.engine

    def check(self, *, every_session=True):
        model, files = self.model, files_of(self.engine)
        for name, hooked in list(self.hooked.items())[0 if every_session else -4 :]:
            assert hooked.session.label | CLEAN == model.labels(model.said_by(name)), name
        for file, held in model.identity.items():
            assert entries(self.engine, file) == held
            lines = files[f"{file}.md"].decode().replace(f"[only in {self.folder}] ", "").splitlines()
            assert [line[2:] for line in lines if line.startswith("- ")] == held
            assert all(model.labels(model.texts[text]) == CLEAN for text in held)
        lines = files["notes.md"].decode().splitlines()
        assert [line[2:] for line in lines if line.startswith("> ")] == list(model.notes)
        untrusted = {text: model.is_untrusted(model.texts[text]) for text in model.notes}
        assert [line.endswith("untrusted") for line in lines if line.startswith("## ")] == list(untrusted.values())
        waiting = {
            text for text, (kind, _, file) in model.notes.items() if kind == "note" and (file or untrusted[text])
        }
        assert {each.note.text for each in self.engine.memory.review().notes} == waiting

    def check_every_hit(self):
        for text in (*self.model.notes, *self.model.files.values()):
            (hit,) = (each for each in self.engine.recall(text).results if each.content == text)
            assert hit.labels == self.model.labels(self.model.texts[text]), hit.provenance
            assert hit.provenance.role != "owner"


@pytest.mark.parametrize("seed", range(int(os.environ.get("MACHINE_SEEDS", "2"))))
def test_random_sessions_keep_every_promise(open_engine, tmp_path, seed):
    machine = Machine(open_engine, tmp_path, seed)
    for _ in range(200):
        machine.step()
    machine.check_every_hit()
    while machine.model.vouched:
        machine.withdraw()
        machine.check()
    machine.check_every_hit()
    changes = machine.engine.memory.history(limit=1000)
    assert [
        split_entry(text)[0] for change in reversed(changes) if change.action == "replace" for text in change.removed
    ] == machine.model.replaced
    assert machine.done["refused"] and machine.done["vouched"]
