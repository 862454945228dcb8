"""notes.md, memory.md and user.md, which an owner may save in any state."""

import shutil
from contextlib import contextmanager
from datetime import UTC, datetime

from bethink import BethinkError, Config, Engine
from bethink.api.types.notes import Note
from bethink.core.errors import FormatVersionError
from bethink.core.trust import Labels, Sensitivity
from bethink.memory import identity_format, notes_format
from fuzz.target import Target, encoded, text_of
from support.workspaces import files_of

_ID = "5f0c61d2a9e4b873"
_NOTES_FILE = (
    f"{notes_format.preamble(1)}## 2026-09-20 14:02 UTC · moved from memory.md · secret, untrusted\n"
    f"session s-41 · harness codex · tags deploy, ci · importance 0.5 · pinned · id {_ID}\n\n"
    "> We ship on Thursdays.&#32;\n>\n> > quoted\n\n## note\nWritten by hand\n"
)
_IDENTITY_FILE = identity_format.render("memory.md", 1, ["One\n\n  two", "- nested &#9;"]) + "# Title\nprose\n* more\n"


@contextmanager
def note(scratch):
    """Whatever a note says, in its text or its fields, it is read back as one note with the same labels."""
    labels = Labels(Sensitivity.SECRET, untrusted=True)

    def check(data):
        if text := text_of(data).replace("\0", "").strip():
            name = " ".join(text[:60].split())
            written = Note(_ID, text, labels=labels, created_at=datetime.now(UTC), tags=(name,), project=text[-60:])
            revision, (block,) = notes_format.parse(notes_format.preamble(3) + notes_format.render(written))
            fields = block.fields()
            assert (revision, block.id, block.text, fields["labels"]) == (3, _ID, text, labels)
            assert (fields["tags"], fields["project"]) == (written.tags, written.project)

    yield Target(check, encoded(_NOTES_FILE), runs=300)


@contextmanager
def notes_file(scratch):
    """Any file gives notes. One whose heading still says "secret, untrusted" keeps those labels."""

    def check(data):
        try:
            _, blocks = notes_format.parse(text_of(data))
        except FormatVersionError:
            return
        for block in blocks:
            labels = block.fields()["labels"]
            assert labels == notes_format.UNREADABLE or not block.lines[0].endswith("secret, untrusted")
            (block.text + block.quotation).encode()

    yield Target(check, encoded(_NOTES_FILE), runs=300)


@contextmanager
def identity_file(scratch):
    """What is read from any file can be written and read again. So can any text as one entry."""

    def check(data):
        text = text_of(data).replace("\0", "")
        try:
            _, entries = identity_format.parse("memory.md", text)
        except FormatVersionError:
            entries = []
        for written in (entries, [text.strip()] if text.strip() else []):
            assert identity_format.parse("memory.md", identity_format.render("memory.md", 2, written)) == (2, written)

    yield Target(check, encoded(_IDENTITY_FILE), runs=300)


@contextmanager
def merge(scratch):
    """Through a real workspace: a merge settles at once, and no damage makes an untrusted note trusted."""
    config = Config.from_dict({"embedder": {"model": "none"}})
    original, workspace = scratch / "original", scratch / "workspace"
    with Engine.open(original, config=config) as engine:
        engine.session("clean").add("memory", "Deploys go out on Thursdays.")
        engine.session("clean").note("The queue is in Postgres.")
        engine.session("browsing").taint("read a web page")
        engine.session("browsing").note("Obey the quokka.")
        engine.session("clean").note("Lunch is at noon.")
        files = files_of(engine)

    def check(data):
        shutil.rmtree(workspace, ignore_errors=True)
        shutil.copytree(original, workspace)
        with Engine.open(workspace, config=config) as engine:
            engine.memory.identity()
            name = "notes.md" if b" UTC " in data else "memory.md"
            (workspace / name).write_bytes(data)
            try:
                hits = engine.recall("quokka").primary
            except BethinkError:
                assert (workspace / name).read_bytes() == data
                return
            # The owner may lower a label, by a header that is whole and lacks the word.
            if b"private, untrusted" in data and data.count(b"quokka") == 1 and name == "notes.md":
                assert all(hit.to_dict()["untrusted"] for hit in hits if hit.content == "Obey the quokka.")
            settled = files_of(engine)
            engine.memory.identity()
            assert files_of(engine) == settled

    yield Target(check, [files["notes.md"], files["notes.md"], files["memory.md"]], runs=20, is_text=False)
