"""A history with every kind of write: corrections, marks, mutes, vouches, messages, texts, exchange and spaces."""

import contextlib
import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass

from _history import History, WordEmbedder, find, hits_by_mark, marks_in, open_engine
from bethink import NotFoundError, Spaces

MANY = 10_000


@dataclass
class Fact:
    """Something that calls change as a whole. A call that was cut short leaves its old state or its new one."""

    observe: Callable  # given an engine
    states: set  # those that it may be in


class FullHistory(History):
    KINDS = (
        *History.KINDS,
        "correct",
        "mark",
        "mute",
        "vouch",
        "messages",
        "text_document",
        "export",
        "merge",
        "space",
    )

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self._facts = {}
        self._unanswered = {}  # by kind: a call that did not return, which a careful program makes again
        self._turn = self._source = None

    def next_call(self, kind):
        again = self._unanswered.get(kind)
        return again() if again else super().next_call(kind)

    def _changing(self, name, observe, old, new, work, *, repeated_as=None):
        fact = self._facts.setdefault(name, Fact(observe, {old}))
        fact.states.add(new)

        def acknowledged():
            fact.states = {new}
            self._unanswered.pop(repeated_as, None)

        if repeated_as:
            self._unanswered[repeated_as] = lambda: self._changing(
                name, observe, old, new, work, repeated_as=repeated_as
            )
        return self._on_engine(work, acknowledged)

    def _correct(self):
        if (old := self._take("note")) is None:
            return None
        self._once.pop(old, None)
        new, text = self._text()
        work, state = self._chance.choice(
            [
                (lambda engine, id: engine.update_note(id, text), ((new, "current"),)),
                (lambda engine, id: engine.retire_note(id), ((old, "retired"),)),
                (lambda engine, id: engine.note(text, supersedes=id), ((old, "superseded"), (new, "current"))),
            ]
        )

        def observe(engine):
            notes = engine.notes(history=True, limit=MANY)
            return tuple(sorted((m, n.status) for n in notes for m in marks_in(n.text) if m in (old, new)))

        return self._changing(old, observe, ((old, "current"),), state, lambda e: work(e, find(e, old)[0].id))

    def _a_turn(self):
        """The id of one that is never forgotten."""
        if not self._turn:
            mark, text = self._text()
            with self.open() as engine:
                engine.session("talk").add_messages([{"role": "assistant", "content": text}])
                self._turn = find(engine, mark)[0].id
        return self._turn

    def _mark(self):
        turn, status = self._a_turn(), self._chance.choice([None, "wrong", "abandoned"])
        work = (
            (lambda e: e.memory.mark(turn, status, "it failed")) if status else _if_any(lambda e: e.memory.unmark(turn))
        )
        return self._changing("the mark", lambda engine: engine.show(turn).hit.status, None, status, work)

    def _mute(self):
        turn, is_muted = self._a_turn(), self._chance.random() < 0.5
        work = (lambda engine: engine.mute(turn)) if is_muted else _if_any(lambda engine: engine.unmute(turn))
        return self._changing("the mute", lambda engine: bool(engine.cost().muted), False, is_muted, work)

    def _vouch(self):
        """A note and a turn are trusted just while the page that their session read is vouched for."""
        if not self._source:
            (turn, said), (note, noted) = self._text(), self._text()
            with self.open() as engine:
                session = engine.session("reader")
                session.add_messages([*_fetching("vouched.example"), {"role": "assistant", "content": said}])
                session.note(noted)
            self._source = [turn, note]
        is_vouched = self._chance.random() < 0.5

        def observe(engine):
            trusted = [not hit.labels.untrusted for hit in hits_by_mark(engine, self._source).values()]
            return bool(engine.memory.taint_sources(explain=True).vouches), *trusted

        work = _if_any(
            lambda engine: (engine.memory.vouch if is_vouched else engine.memory.withdraw)("vouched.example")
        )
        return self._changing("the vouch", observe, (False,) * 3, (is_vouched,) * 3, work)

    def _messages(self):
        (asked, question), (answered, answer), is_tainted = self._text(), self._text(), self._chance.random() < 0.5
        read = _fetching("other.example") if is_tainted else []
        messages = [{"role": "user", "content": question}, *read, {"role": "assistant", "content": answer}]
        name = asked.replace("mark", "session")
        return self._arriving(
            "messages", {asked: False, answered: is_tainted}, lambda e: e.session(name).add_messages(messages)
        )

    def _merge(self):
        (trusted, first), (untrusted, second), (turn, third) = self._text(), self._text(), self._text()
        path = self._files / f"{trusted}.jsonl"
        with open_engine(self._files / "peer") as peer:
            peer.note(first)
            session = peer.session(untrusted.replace("mark", "session"))
            session.add_messages([*_fetching("other.example"), {"role": "assistant", "content": third}])
            session.note(second)
            peer.export(path)
        shutil.rmtree(self._files / "peer")
        return self._arriving("merge", {trusted: False, untrusted: True, turn: True}, lambda e: e.merge(path))

    def _arriving(self, kind, labels, work):
        """Texts that are stored all together or not at all, and only once however often they are sent."""
        self._once |= labels
        marks = list(labels)

        def observe(engine):
            return len(hits_by_mark(engine, marks))

        return self._changing(marks[0], observe, 0, len(marks), work, repeated_as=kind)

    def _text_document(self):
        name, (_, text) = f"text{self._chance.randrange(2)}", self._text()
        is_removed, is_untrusted = self._chance.random() < 0.3, self._chance.random() < 0.5

        def observe(engine):
            whole = [(each.content, each.labels.untrusted) for each in engine.texts(limit=MANY) if each.name == name]
            hits = engine.preview(name + "word", syntax=True).primary
            return tuple(whole), tuple((hit.content, hit.labels.untrusted) for hit in hits)

        text = f"{name}word {text}"
        if is_removed:
            return self._changing(name, observe, ((), ()), ((), ()), _if_any(lambda engine: engine.remove_text(name)))
        state = (((text, is_untrusted),),) * 2
        return self._changing(name, observe, ((), ()), state, lambda e: e.add_text(text, name, untrusted=is_untrusted))

    def _export(self):
        path = self._files / f"export-{self._text()[0][4:]}.jsonl"
        notes = {mark for mark, kind in self._kept.items() if kind.endswith("note")}

        def observe(engine):
            if not path.exists():
                return "absent"
            lines = [json.loads(line) for line in path.read_text().splitlines()]
            return "whole" if lines[-1]["type"] == "end" and notes <= set(marks_in(str(lines))) else "torn"

        return self._changing(path.name, observe, "absent", "whole", lambda engine: engine.export(path))

    def _space(self):
        """One is made with a note, and later deleted."""
        made = [name for name, fact in self._facts.items() if name.startswith("space ") and fact.states != {None}]
        if made and self._chance.random() < 0.5:
            name = self._chance.choice(made)
            return self._changing(name, None, None, None, _if_any(lambda _: self._spaces().delete(name)))
        mark, text = self._text()
        name = f"space {mark[4:]}"

        def observe(engine):
            with self._spaces() as spaces:
                if space := spaces.get(name):
                    return tuple(hit.content for hit in find(space, mark))
            files = filter(lambda path: path.is_file(), (self.workspace / "spaces").rglob("*"))
            return "gone, but on disk" if any(mark.encode() in path.read_bytes() for path in files) else None

        call = self._changing(name, observe, None, (text,), lambda _: self._spaces()[name].note(text))
        self._facts[name].states.add(())  # Making it and writing in it are two calls.
        return call

    def _spaces(self):
        return Spaces.open(self.workspace, config=self.config, embedder=WordEmbedder(64))

    def _problems_in(self, engine):
        yield from super()._problems_in(engine)
        for name, fact in self._facts.items():
            if (state := fact.observe(engine)) not in fact.states:
                yield f"{name} is {state!r}, and not one of {fact.states}"
            fact.states = {state}  # What has been seen must stay.

    def differences(self):
        """From itself, once its indexes are built afresh."""
        with self.open() as engine:
            engine.sync()
            before = self._rankings(engine, queries := self._queries())
            engine.reindex()
            if before != self._rankings(engine, queries):
                yield "recall differs from what fresh indexes give"


def _fetching(host):
    function = {"name": "WebFetch", "arguments": json.dumps({"url": f"https://{host}/page"})}
    return [
        {"role": "assistant", "content": None, "tool_calls": [{"id": "1", "type": "function", "function": function}]},
        {"role": "tool", "tool_call_id": "1", "content": "A page."},
    ]


def _if_any(undo):
    """There may be nothing to take back."""

    def work(engine):
        with contextlib.suppress(NotFoundError):
            undo(engine)

    return work
