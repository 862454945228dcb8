"""Random sessions act on a real workspace and on a simple model of it, and the two must agree at every step."""

import random
from dataclasses import dataclass, field

import pytest

from bethink import Labels, RefusedError, Sensitivity
from support.workspaces import entries, files_of

LIMIT = 60
CLEAN, UNTRUSTED, SECRET = Labels(), Labels(untrusted=True), Labels(Sensitivity.SECRET)


@dataclass
class Model:
    labels: dict = field(default_factory=lambda: {"s0": CLEAN})  # by session
    epochs: dict = field(default_factory=dict)
    identity: dict = field(default_factory=lambda: {"memory": [], "user": []})
    notes: list = field(default_factory=list)  # (kind, text, labels)
    proposals: dict = field(default_factory=dict)  # by id: (file, text, labels)
    replaced: list = field(default_factory=list)
    written_by: dict = field(default_factory=dict)  # each text's labels
    promoted: set = field(default_factory=set)


class Machine:
    def __init__(self, open_engine, seed):
        self.random = random.Random(seed)
        self.clearance = ["private", "secret"][seed % 2]
        settings = {
            "memory": {"memory_characters": LIMIT, "user_characters": LIMIT},
            "trust": {"agent_clearance": self.clearance},
        }
        self.open = lambda: open_engine(**settings)
        self.engine, self.model, self.refusals = self.open(), Model(), 0

    def step(self):
        self.name = self.random.choice(list(self.model.labels)[-3:])
        self.agent, self.file = self.engine.session(self.name), self.random.choice(["memory", "user"])
        weights = {"add": 8, "note": 2, "replace": 3, "remove": 3, "consolidate": 3, "recall": 4, "taint": 1}
        weights |= {"begin": 3, "fork": 1, "compact": 1, "restart": 1, "promote": 2}
        getattr(self, self.random.choices(list(weights), list(weights.values()))[0])()
        self.check()

    @property
    def label(self):
        return self.model.labels[self.name]

    def new_text(self):
        text = f"w{len(self.model.written_by)}x{'y' * self.random.randrange(14)}"
        self.model.written_by[text] = self.label
        return text

    def some_entry(self):
        held = self.model.identity[self.file]
        return self.random.choice(held if held and self.random.random() < 0.85 else ["stale"])

    def add(self):
        held = self.model.identity[self.file]
        text = held[0] if held and self.label == CLEAN and self.random.random() < 0.1 else self.new_text()
        if self.label == CLEAN:
            self.edit(lambda: self.agent.add(self.file, text), [], [text])
        else:
            saved = self.agent.add(self.file, text)
            assert saved.saved_as_note
            self.model.notes.append(("note", text, self.label))
            self.model.proposals[saved.id] = (self.file, text, self.label)

    def note(self):
        text = self.new_text()
        self.agent.note(text)
        self.model.notes.append(("note", text, self.label))

    def replace(self):
        old, new = self.some_entry(), self.new_text()
        if self.edit(lambda: self.agent.replace(self.file, old, new), [old], [new]):
            self.model.replaced.append(old)

    def remove(self):
        old = self.some_entry()
        if self.edit(lambda: self.agent.remove(self.file, old), [old], []):
            self.model.notes.append(("dropped", old, CLEAN))

    def consolidate(self):
        old, new = [self.some_entry(), self.some_entry()], [self.new_text()]
        if self.edit(lambda: self.agent.consolidate(self.file, old, new), old, new):
            self.model.notes += [("moved", text, CLEAN) for text in old]

    def promote(self):
        if self.model.proposals:
            note_id = self.random.choice(list(self.model.proposals))
            self.file, text, labels = self.model.proposals[note_id]
            if self.edit(lambda: self.engine.memory.promote(note_id), [], [text], by_owner=True):
                del self.model.proposals[note_id]
                self.model.notes.remove(("note", text, labels))
                self.model.promoted.add(text)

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
        self.refusals += 1
        return False

    def recall(self):
        if not self.model.notes:
            return
        kind, text, labels = self.random.choice(self.model.notes)
        asks = self.random.random() < 0.4
        hits = self.agent.recall(text, include_untrusted=asks).results

        def may_read(its):
            return its.sensitivity <= Sensitivity.parse(self.clearance) and (
                asks or self.label.untrusted or not its.untrusted
            )

        assert ((kind, text, labels) in [(hit.kind, hit.content, hit.labels) for hit in hits]) == may_read(labels)
        read = [CLEAN if hit.content in self.model.promoted else self.model.written_by[hit.content] for hit in hits]
        assert all(map(may_read, read))
        for its in read:
            self.model.labels[self.name] |= its

    def taint(self):
        labels = self.random.choice([UNTRUSTED, UNTRUSTED, SECRET, Labels(Sensitivity.PUBLIC)])
        self.agent.taint("read something", labels)
        self.model.labels[self.name] |= labels

    def begin(self):
        self.model.labels[f"s{len(self.model.labels)}"] = CLEAN

    def fork(self):
        name = f"s{len(self.model.labels)}"
        self.engine.session(name).inherit(self.agent)
        self.model.labels[name] = self.label

    def compact(self):
        self.model.epochs[self.name] = self.model.epochs.get(self.name, 0) + 1
        assert self.agent.new_epoch() == self.model.epochs[self.name]

    def restart(self):
        self.engine.close()
        self.engine = self.open()

    def check(self):
        model, files = self.model, files_of(self.engine)
        # The model's labels only rise, so the sessions' do.
        assert {name: self.engine.session(name).label | CLEAN for name in model.labels} == model.labels
        for file, held in model.identity.items():
            assert entries(self.engine, file) == held
            assert [line[2:] for line in files[f"{file}.md"].decode().splitlines() if line.startswith("- ")] == held
            assert all(model.written_by[text] == CLEAN or text in model.promoted for text in held)
        quoted = [line[2:] for line in files["notes.md"].decode().splitlines() if line.startswith("> ")]
        assert quoted == [text for _, text, _ in model.notes]
        assert [each.note.id for each in self.engine.memory.review().notes] == list(model.proposals)


@pytest.mark.parametrize("seed", range(4))
def test_random_sessions_keep_every_promise(open_engine, seed):
    machine = Machine(open_engine, seed)
    for _ in range(200):
        machine.step()
    changes = machine.engine.memory.history(limit=1000)
    assert [
        text for change in reversed(changes) if change.action == "replace" for text in change.removed
    ] == machine.model.replaced
    assert machine.refusals and machine.model.promoted and machine.model.replaced
