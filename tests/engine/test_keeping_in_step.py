import itertools
import os
import shutil
import sys
from types import SimpleNamespace

import pytest

from bethink import (
    Activity,
    Config,
    Engine,
    FileIndexed,
    InvalidRequestError,
    ModelError,
    NotFoundError,
    Progress,
    Sensitivity,
    StorageError,
    SyncFinished,
)
from bethink.ingest import watch_jobs
from bethink.ingest.watch_state import Pause
from bethink.readers import default_readers, reader_for
from bethink.store.tables import vectors
from support.documents import docx, paragraph, pdf
from support.fakes import UnreachableEmbedder, WordEmbedder
from support.folders import files_with, names, write
from support.logs import jsonl, plain

posix_only = pytest.mark.skipif(sys.platform != "linux", reason="platform: needs a file system that takes any name")


def reasons(report):
    return {os.path.basename(each["path"]): each["reason"] for each in report.to_dict()["skipped"]}


def essay(changed=None):
    return "\n\n".join(
        f"Paragraph {number} is about topic{number} and {'nothing else' if number == changed else 'more'}. " * 12
        for number in range(40)
    )


@pytest.mark.parametrize(("content", "why"), [(b"", "empty"), (bytes(range(256)) * 9, "binary")])
def test_a_file_that_loses_its_text_leaves_recall(engine, folder, content, why):
    engine.add(write(folder, {"a.md": "walrus", "b.md": "otter"}))
    write(folder, {"a.md": content})
    for _ in range(2):
        assert why in reasons(engine.sync())["a.md"]
    assert (files_with(engine, "walrus"), files_with(engine, "otter")) == ([], ["b.md"])


def test_a_file_that_cannot_be_opened_leaves_recall_until_it_can(engine, folder, monkeypatch):
    engine.add(write(folder, {"a.md": "walrus"}))
    write(folder, {"a.md": "walrus again"})
    really_open = os.open

    def refuse(path, *arguments, **options):  # chmod does not stop root
        if str(path).endswith("a.md"):
            raise PermissionError(13, "Permission denied")
        return really_open(path, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(os, "open", refuse)
        assert reasons(engine.sync()) == {"a.md": "cannot be read: Permission denied"}
    assert files_with(engine, "walrus") == []
    engine.sync()
    assert files_with(engine, "walrus") == ["a.md"]


def test_collections_with_similar_names_stay_apart(engine, tmp_path):
    engine.add(write(tmp_path / "notes", {"a.md": "walrus one"}))
    engine.add(write(tmp_path / "notes-old", {"b.md": "walrus two"}))
    assert engine.sync("notes").removed == 0
    engine.remove("notes")
    assert files_with(engine, "walrus") == ["b.md"]


@pytest.mark.parametrize(("removed", "left"), [("notes", ["in.md"]), ("inner", ["in.md", "out.md"])])
def test_removing_one_of_two_nested_collections_leaves_the_other_whole(engine, folder, removed, left):
    engine.add(write(folder, {"out.md": "walrus one", "inner/in.md": "walrus two"}))
    engine.add(folder / "inner")
    assert len(engine.recall("walrus").results) == 2
    assert files_with(engine, "walrus", collection="inner") == ["in.md"]
    engine.remove(removed)
    engine.sync()
    assert files_with(engine, "walrus") == left


def test_the_stricter_of_overlapping_collections_wins(engine, folder):
    engine.add(write(folder, {"mine.md": "walrus", "web/old.md": "walrus old"}), sensitivity="public")
    engine.add(folder / "web", untrusted=True, sensitivity="secret")
    write(folder, {"web/new.md": "walrus new"})
    engine.sync("notes")
    engine.add(folder / "web")
    labels = {hit.content: hit.labels.to_dict() for hit in engine.recall("walrus").results}
    strict = {"class": "secret", "untrusted": True}
    assert labels == {"walrus": {"class": "public", "untrusted": False}, "walrus old": strict, "walrus new": strict}


@pytest.mark.parametrize("mount_point_stays", [False, True])
def test_a_drive_that_is_away_is_reported_and_not_swept(engine, folder, mount_point_stays):
    engine.add(write(folder, {"a.md": "walrus"}))
    folder.rename(folder.with_name("away"))
    if mount_point_stays:
        folder.mkdir()
    for _ in range(2):
        assert "mounted" in reasons(engine.sync())["notes"]
    assert engine.recall("walrus").results[0].stale


def test_deleting_the_last_file_sweeps_it(engine, folder):
    engine.add(write(folder, {"a.md": "walrus"}))
    (folder / "a.md").unlink()
    assert engine.sync().removed == 1
    assert engine.status().passages == 0


def test_renaming_embeds_nothing(engine, folder, embedder):
    engine.add(write(folder, {"a.md": essay()}))
    embedder.embedded.clear()
    (folder / "a.md").rename(folder / "z.md")
    report = engine.sync()
    assert (report.added, report.removed, embedder.embedded) == (1, 1, [])
    found = engine.recall("topic7")
    assert (names(found)[0], found.results[0].source) == ("z.md", "hybrid")


def test_changing_a_paragraph_embeds_only_that_part(engine, folder, embedder):
    engine.add(write(folder, {"a.md": essay()}))
    before = engine.recall("topic30").results[0]
    embedder.embedded.clear()
    write(folder, {"a.md": "\n\n" + essay(changed=5)})
    engine.sync()
    assert embedder.embedded
    assert all("topic5" in text for text in embedder.embedded)
    after = engine.recall("topic30").results[0]
    assert (after.id, after.provenance.lines[0]) == (before.id, before.provenance.lines[0] + 2)


def test_an_unchanged_file_is_not_opened_again(engine, folder, monkeypatch):
    engine.add(write(folder, {"a.md": "walrus", "empty.md": "", "data.json": "{}"}))
    opened = []
    really_open = os.open
    monkeypatch.setattr(
        os, "open", lambda path, *rest, **kw: opened.append(str(path)) or really_open(path, *rest, **kw)
    )
    report = engine.add(folder)
    assert (report.unchanged, dict(report.other_types)) == (1, {".json": 1})
    assert not [path for path in opened if path.startswith(str(folder))]


def test_an_edit_that_keeps_size_and_date_is_noticed(engine, folder):
    engine.add(write(folder, {"a.md": "walrus"}))
    status = os.stat(folder / "a.md")
    write(folder, {"a.md": "beaver"})
    os.utime(folder / "a.md", ns=(status.st_atime_ns, status.st_mtime_ns))
    engine.sync()
    assert files_with(engine, "beaver") == ["a.md"]


@posix_only
def test_unusual_names_are_all_indexed_apart(engine, folder):
    files = ["Plan.md", "plan.md", "🌱.md", os.fsdecode(b"caf\xe9.md"), os.fsdecode(b"caf\xe8.md")]
    engine.add(write(folder, {name: f"walrus {number}" for number, name in enumerate(files)}))
    assert files_with(engine, "walrus") == ["Plan.md", "caf\\xe8.md", "caf\\xe9.md", "plan.md", "🌱.md"]
    assert engine.sync().unchanged == 5


@posix_only
def test_links_pipes_and_ignored_files_are_not_read(engine, folder, tmp_path):
    unread = [".git/a.md", "node_modules/a.md", ".env", "build/a.md", "sub/draft.md", "sub/x.tmp.md"]
    ignores = {".gitignore": "build/\n*.tmp.md\n\\\n", "sub/.gitignore": "/draft.md\n!keep.tmp.md\n"}
    write(folder, {name: f"walrus {name}" for name in [*unread, "draft.md", "sub/keep.tmp.md"]} | ignores)
    (folder / "loop").symlink_to(folder)
    (folder / "out.md").symlink_to(write(tmp_path / "outside", {"a.md": "walrus outside"}) / "a.md")
    os.mkfifo(folder / "pipe.md")
    assert sorted(reasons(engine.add(folder))) == ["loop", "out.md", "pipe.md"]
    assert files_with(engine, "walrus") == ["draft.md", "keep.tmp.md"]


def test_the_workspace_is_never_indexed(tmp_path, embedder):
    with Engine.open(tmp_path / "workspace", embedder=embedder) as engine:
        write(tmp_path, {"workspace/stray.md": "walrus one", "a.md": "walrus two"})
        engine.add(tmp_path)
        assert files_with(engine, "walrus") == ["a.md"]
        with pytest.raises(InvalidRequestError, match="part of the workspace"):
            engine.add(tmp_path / "workspace")


TEXT = "# One\n\nFirst.\n\n# Two\n\nThe café’s walrus.\n"


@pytest.mark.parametrize(
    ("name", "data", "encoding", "last_line"),
    [
        ("a.md", TEXT.encode("utf-16"), "utf-16-le", 7),
        ("a.md", TEXT.encode("cp1252"), "cp1252", 7),
        ("a.md", TEXT.encode("utf-8-sig"), "utf-8", 7),
        ("a.MD", TEXT.replace("\n", "\r\n").encode(), "utf-8", 7),
        ("a.md", b"---\ntitle: [broken\n---\n" + TEXT.encode(), "utf-8", 10),
        ("a.md", b"word " * 1_000_000 + b"\n\n" + TEXT.encode(), "utf-8", 9),
    ],
    ids=["utf-16", "windows-1252", "bom", "crlf", "broken front matter", "5 MB line"],
)
def test_lines_and_bytes_address_the_file_on_disk(engine, folder, name, data, encoding, last_line):
    engine.add(write(folder, {name: data}), embed=False)
    hit = engine.recall("walrus").results[0]
    assert hit.content == "# Two\n\nThe café’s walrus."
    assert hit.provenance.lines == (last_line - 2, last_line)
    assert data[slice(*hit.provenance.bytes)].decode(encoding).replace("\r", "") == hit.content


def test_unreadable_documents_are_skipped_and_the_rest_go_on(engine, folder):
    whole = docx(paragraph("A walrus in Word."))
    files = {
        "cut.docx": whole[:200],
        "scan.pdf": pdf([]),
        "good.docx": whole,
        "good.pdf": pdf([], [(50, 700, "walrus")]),
    }
    report = engine.add(write(folder, files | {"a.mp4": b"x"}))
    assert sorted(reasons(report)) == ["cut.docx", "scan.pdf"]
    assert dict(report.other_types) == {".mp4": 1}
    places = {hit.type: hit.provenance for hit in engine.recall("walrus").results}
    assert (places["pdf"].page, places["pdf"].lines, places["docx"].paragraph) == (2, None, 1)


def test_another_embedder_never_meets_the_old_vectors(tmp_path, folder):
    with Engine.open(tmp_path / "workspace", embedder=WordEmbedder(64)) as engine:
        engine.add(write(folder, {"a.md": "walrus"}))
    with Engine.open(tmp_path / "workspace", embedder=WordEmbedder(100)) as engine:
        found = engine.recall("walrus")
        assert (found.method, names(found)) == ("keyword", ["a.md"])
        assert any("Vectors are still missing" in gap for gap in found.gaps)
        assert engine.sync().embedded == 1
        assert engine.recall("walrus").method == "hybrid"


def test_a_mistaken_embedder_costs_no_vectors(tmp_path, folder):
    with Engine.open(tmp_path / "workspace", embedder=WordEmbedder()) as engine:
        engine.add(write(folder, {"a.md": "walrus"}))
    with Engine.open(tmp_path / "workspace", embedder=UnreachableEmbedder(8)) as engine:
        assert "away" in engine.sync().warnings[0]
    with Engine.open(tmp_path / "workspace", embedder=WordEmbedder()) as engine:
        assert engine.recall("walrus").method == "hybrid"
        assert engine.sync().embedded == 0


def test_another_chunk_size_is_noticed_by_recall_and_applied_by_add(tmp_path, folder, embedder):
    with Engine.open(tmp_path / "workspace", embedder=embedder) as engine:
        engine.add(write(folder, {"a.md": essay()}))
    smaller = Config.from_dict({"index": {"chunk_tokens": 40, "overlap_tokens": 0}})
    with Engine.open(tmp_path / "workspace", embedder=embedder, config=smaller) as engine:
        before = engine.recall("topic7")
        assert any("other chunk settings" in gap for gap in before.gaps)
        engine.add(write(tmp_path / "other", {"b.md": "otter"}))
        assert engine.recall("topic7").results[0].content_length < before.results[0].content_length / 2


def test_another_analyzer_rebuilds_the_keyword_index_alone(tmp_path, folder, embedder):
    with Engine.open(tmp_path / "workspace", embedder=embedder) as engine:
        engine.add(write(folder, {"a.md": "running"}))
        assert files_with(engine, "runs") == ["a.md"]
    unstemmed = Config.from_dict({"index": {"analyzer": "standard"}})
    with Engine.open(tmp_path / "workspace", embedder=embedder, config=unstemmed) as engine:
        assert (files_with(engine, "runs"), files_with(engine, "running")) == ([], ["a.md"])
    assert len(embedder.embedded) == 1


def test_with_no_model_keyword_recall_works_and_says_how_to_get_the_rest(tmp_path, folder, monkeypatch):
    # Not by the variable: the client would keep what it read at import for every later test.
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with Engine.open(tmp_path / "workspace", model_cache=tmp_path / "no-models") as engine:
        report = engine.add(write(folder, {"a.md": "walrus"}))
        assert (report.vectors_missing, len(report.warnings)) == (1, 1)
        found = engine.recall("walrus", rerank=True)
    assert (found.method, names(found)) == ("keyword", ["a.md"])
    assert any("bethink sync" in gap for gap in found.gaps)


def test_secret_text_is_not_sent_to_a_remote_embedder(engine, tmp_path, embedder):
    embedder.is_remote = True
    engine.add(write(tmp_path / "secret", {"a.md": "walrus"}), sensitivity="secret")
    engine.add(write(tmp_path / "open", {"b.md": "otter"}))
    assert embedder.embedded == ["otter"]


def test_vectors_are_made_newest_first(engine, folder, embedder):
    write(folder, {f"{year}.md": f"---\ndate: {year}-01-01\n---\nyear {year}" for year in (2021, 2023, 2022)})
    engine.add(folder)
    assert embedder.embedded == ["year 2023", "year 2022", "year 2021"]


def test_include_and_exclude_are_kept_and_can_be_changed(engine, folder):
    write(folder, {name: f"walrus {name}" for name in ("a.md", "b.txt", "drafts/c.md")})
    engine.add(folder, include="*.md", exclude=["drafts"])
    engine.add(folder)
    assert files_with(engine, "walrus") == ["a.md"]
    engine.add(folder, include="*.txt")
    assert files_with(engine, "walrus") == ["b.txt"]


def test_a_dry_run_changes_nothing(engine, folder):
    assert engine.add(write(folder, {"a.md": "walrus"}), dry_run=True).added == 1
    assert (engine.status().collections, engine.status().passages) == ([], 0)


def test_a_removed_file_stays_out_until_it_is_added_again(engine, folder):
    engine.add(write(folder, {"a.md": "walrus"}))
    engine.remove(file=folder / "a.md")
    write(folder, {"a.md": "walrus again"})
    engine.sync()
    assert files_with(engine, "walrus") == []
    engine.add(folder)
    assert files_with(engine, "walrus") == ["a.md"]


def test_clear_empties_the_index_and_leaves_the_files(engine, folder):
    engine.add(write(folder, {"a.md": "walrus"}))
    assert engine.clear().to_dict() == {"collections": ["notes"], "files": 1, "passages": 1}
    assert (engine.recall("walrus").results, engine.status().collections) == ((), [])
    assert (folder / "a.md").read_text() == "walrus"


def test_names_are_checked_and_never_taken_from_another_folder(engine, tmp_path):
    first, second = (write(tmp_path / parent / "docs", {"a.md": parent}) for parent in "xy")
    assert engine.add([first, second]).collections == ["docs", "docs-2"]
    with pytest.raises(InvalidRequestError, match="choose another name"):
        engine.add(second, name="docs")
    with pytest.raises(NotFoundError, match="there is docs, docs-2"):
        engine.remove("doc")
    with pytest.raises(NotFoundError, match="does not exist"):
        engine.add([tmp_path / "x", tmp_path / "missing"])
    assert len(engine.status().collections) == 2


def test_a_stream_can_be_recalled_from_and_left_before_the_vectors(engine, folder, embedder):
    events = engine.add_stream(write(folder, {"a.md": "walrus"}))
    assert next(events) == FileIndexed(str(folder / "a.md"), 1)
    assert names(engine.recall("walrus")) == ["a.md"]
    events.close()
    *_, progress, finished = engine.sync_stream()
    assert progress == Progress("embedding", 1, 1)
    assert isinstance(finished, SyncFinished)
    assert (finished.report.unchanged, finished.report.embedded) == (1, 1)


def test_a_deleted_index_comes_back_with_no_model_call(engine, folder, embedder):
    engine.add(write(folder, {"a.md": essay()}))
    before, calls = engine.recall("topic7 paragraph"), len(embedder.embedded)
    shutil.rmtree(engine.workspace / "index")
    with Engine.open(engine.workspace, embedder=embedder) as reopened:
        assert reopened.recall("topic7 paragraph") == before
    assert len(embedder.embedded) == calls


@pytest.mark.parametrize("pattern", ["[z-a]", "[[:alpha:]]", "[a&&b]", "trailing\\"])
def test_an_odd_line_of_a_gitignore_leaves_the_others_in_force(engine, folder, pattern):
    engine.add(write(folder, {".gitignore": f"{pattern}\nb.md\n", "a.md": "walrus", "b.md": "walrus too"}))
    assert files_with(engine, "walrus") == ["a.md"]


@pytest.mark.parametrize("wrong", [{"exclude": "[z-a]"}, {"include": 5}, {"name": 5}, {"path": "\ud800\0"}])
def test_a_bad_argument_of_add_is_refused(engine, folder, wrong):
    with pytest.raises(InvalidRequestError):
        engine.add(**{"path": folder} | wrong)
    assert engine.status().collections == []


def test_a_hidden_file_in_a_bare_mount_point_sweeps_nothing(engine, folder, tmp_path):
    engine.add(write(folder, {"a.md": "walrus"}))
    folder.rename(tmp_path / "away")
    write(folder, {".DS_Store": "left by a file manager"})
    assert "mounted" in reasons(engine.sync())["notes"]
    assert files_with(engine, "walrus") == ["a.md"]


def test_a_file_removed_during_a_sync_stays_out_and_can_be_added_again(engine, folder):
    files = {"a.md": "walrus", "b.jsonl": jsonl([plain(1, "owner", "walrus too")])}
    engine.add(write(folder, files | {"empty.md": ""}))
    write(folder, files)
    events = engine.sync_stream()
    next(events)  # The empty file is reported once all are listed.
    for name in files:
        engine.remove(file=folder / name)
    list(events)
    assert files_with(engine, "walrus") == []
    engine.add(folder)
    assert files_with(engine, "walrus") == list(files)


def test_a_log_removed_while_it_is_read_can_be_added_again(engine, folder):
    events = engine.add_stream(write(folder, {"chat.jsonl": jsonl([plain(1, "owner", "walrus")])}))
    assert isinstance(next(events), Progress)
    engine.remove(file=folder / "chat.jsonl")
    list(events)
    assert files_with(engine, "walrus") == []
    engine.add(folder)
    assert files_with(engine, "walrus") == ["chat.jsonl"]


def test_a_dry_run_tells_logs_from_other_json(engine, folder):
    write(folder, {"package.json": "{}", "chat.jsonl": jsonl([plain(1, "owner", "walrus")])})
    for report in (engine.add(folder, dry_run=True), engine.add(folder)):
        assert (report.added, report.other_types) == (1, {".json": 1})


def test_a_log_that_is_added_by_itself_may_have_any_name(engine, folder):
    write(folder, {"chat.log": jsonl([plain(1, "owner", "walrus")]), "server.log": "walrus started"})
    for _ in range(2):
        assert reasons(engine.add([folder / "chat.log", folder / "server.log"])) == {"server.log": "no reader for .log"}
    assert files_with(engine, "walrus") == ["chat.log"]


def test_a_file_whose_reader_is_missing_is_kept_and_known_to_be_stale(engine, folder, embedder):
    as_text = reader_for("a.txt", default_readers(engine.config.limits))
    as_text.suffixes = (".json",)
    with Engine.open(engine.workspace, embedder=embedder, readers=[as_text]) as other:
        other.add(write(folder, {"a.json": "walrus"}))
    write(folder, {"a.json": "otter"})
    engine.sync()
    assert engine.recall("walrus").results[0].stale
    assert engine.remove(file=folder / "a.json").passages == 1


def test_an_index_folder_that_cannot_be_used_is_named(engine):
    (engine.workspace / "index").write_text("not a folder")
    with pytest.raises(StorageError, match="index"):
        engine.recall("walrus")


def test_a_text_that_the_model_rejects_does_not_block_older_ones(tmp_path, folder):
    class Choosy(WordEmbedder):
        def embed_query(self, text):
            if text == "walrus":
                raise ModelError("rejected")
            return super().embed_query(text)

    older = "---\ndate: 2020-01-01\n---\n" + "".join(f"# Part\n\notter {number}\n\n" for number in range(63))
    with Engine.open(tmp_path / "workspace", embedder=Choosy()) as engine:
        assert engine.add(write(folder, {"new.md": "walrus", "old.md": older})).vectors_missing == 64
        assert engine.sync().vectors_missing == 32


def test_status_lists_all_that_the_last_sync_skipped(engine, folder):
    (folder / "damaged.pdf").write_bytes(b"%PDF-1.4 and no more")
    (folder / "link.md").symlink_to(folder / "damaged.pdf")
    (folder / "talk.key").write_bytes(b"slides")
    for number in range(6):
        (folder / f"{number}.py").write_text("pass")

    def skipped():
        return {os.path.basename(each["path"]): each["reason"] for each in engine.status().skipped}

    engine.add(folder)
    assert skipped().keys() == {"damaged.pdf", "link.md", "talk.key", folder.name}
    assert skipped()["talk.key"] == "no reader for .key" and skipped()[folder.name].startswith("6 files: code")
    (folder / "link.md").unlink()
    engine.add(folder, code=True)
    assert skipped().keys() == {"damaged.pdf", "talk.key"}
    engine.remove(folder.name)
    assert skipped() == {}


def test_a_pausable_add_waits_while_background_work_is_paused(engine, folder):
    (folder / "a.md").write_text("The heron stands still.")
    pause = Pause(engine.workspace)
    pause.set(True)
    events = engine.add_stream(folder, pausable=True)
    assert next(events).stage == "paused" and engine.status().passages == 0
    pause.set(False)
    assert next(events).passages == 1
    pause.set(True)
    assert next(events).stage == "paused" and engine.status().vectors_missing == 1
    pause.set(False)
    assert list(events)[-1].report.embedded == 1


def test_notes_get_their_vectors_first_and_then_the_newest_text(tmp_path, folder):
    for day in ("2020-01-02", "2020-01-03", "2020-01-01"):
        (folder / f"{day}.md").write_text(f"Written on {day}.")
    with Engine.open(tmp_path / "other", config=Config.from_dict({"embedder": {"model": "none"}})) as engine:
        engine.note("A note.")
        (folder / "2040-01-01.md").write_text("Planned.")
        engine.add(folder)
        with engine._catalog.write() as db:
            order = [each.text.splitlines()[-1] for each in vectors.claim(db, 9, Sensitivity.SECRET)]
    assert order == ["A note.", "Planned.", *(f"Written on 2020-01-0{day}." for day in "321")]


def test_background_work_tells_the_time_left_at_its_rate_so_far(monkeypatch):
    class Steady(watch_jobs.Job):
        def _begin(self):
            return (Progress("embedding", done, 1000) for done in range(0, 1000, 10))

    clock = itertools.count(step=2)
    monkeypatch.setattr(watch_jobs, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    job = Steady()
    left = [job.step() and job.seconds_left for _ in range(11)]
    assert left[:2] == [None, None] and left[-1] == 180
    assert "(10%, about 3 minutes left)" in Activity("embedding", None, 100, 1000, seconds_left=180).text
