"""`why`, and what a hit says of a file that has changed since."""

import os
from contextlib import closing

import pytest

from bethink import Engine, InvalidRequestError
from bethink.policy import ToolCall
from bethink.policy.changes import files_changed_by
from bethink.store import former_changes
from bethink.store.backends.sqlite import SqliteDatabase
from support import logs
from support.work import Work, repository

ASKED, REPLIED = "Retry failed orders three times.", "Orders are now retried in queue.py with a backoff."
PATCH = "*** Begin Patch\n*** Update File: src/queue.py\n@@\n-a\n+b\n*** End Patch"


@pytest.fixture
def work(engine, tmp_path):
    return Work(engine, tmp_path)


def changers(work, path, project=None):
    return [each.session for each in work.engine.why(path, project=project or work.shop).sessions]


@pytest.mark.parametrize(
    ("command", "changed"),
    [
        ("sed -i '' 's/a/b/' a.py b.py", "a.py b.py"),
        ("sed -i.bak -e 's/a/b/' a.py; sed -n 1p b.py", "a.py"),
        ("perl -0pi -e 's/a/b/' a.py", "a.py"),
        ("cd src && cat > a.py <<'E'\nb > c\nE", "src/a.py"),
        ("make 2>/dev/null | tee -a log.txt", "log.txt"),
        ("git mv a.py b.py && git rm c.py && git rm --cached d.py", "a.py b.py c.py"),
        ("cp a.py docs/; mkdir b; chmod +x c.sh; rm *.tmp", "docs/a.py"),
        ("python3 - <<'E'\np='a.py'\nq='b.py'\nopen(p,'w').write(open(q).read())\nE", "a.py"),
        ("git apply <<'E'\n--- a/a.py\n+++ b/a.py\nE", "a.py"),
        (f"apply_patch <<'E'\n{PATCH}\nE", "src/queue.py"),
        ("cat a.py; grep -i x b.py; git diff c.py", ""),
    ],
)
def test_the_files_that_a_command_changes(command, changed):
    found = files_changed_by(ToolCall("Bash", {"command": command}, "/srv/shop"))
    assert found == [f"/srv/shop/{name}" for name in changed.split()]


def test_each_session_comes_with_the_request_and_conclusion_of_its_change(work):
    log = work.log("a").asks("Where are the invoices kept?").says("In S3.").asks(ASKED).says("Shall I?").asks("yes")
    log.edits("src/queue.py").says(REPLIED).asks("Now update the readme.").says("It is updated.").read()
    work.log("b").asks("Drop the old queue module.").runs("git rm src/queue.py").says("It is gone.").read()
    found = work.engine.why("src/queue.py", project=work.shop)
    told = [(each.session, reason.request, reason.conclusion) for each in found.sessions for reason in each.reasons]
    assert told == [("b", "Drop the old queue module.", "It is gone."), ("a", f"{ASKED} (then: yes)", REPLIED)]
    assert "(1 more" in work.engine.why(work.shop / "src/queue.py", limit=1).text
    for path in ("./src/../src/queue.py", "queue.py", "src", "src/"):
        assert changers(work, path) == ["b", "a"]
    assert changers(work, "src/queue.py", work.root) == ["b", "a"]  # from outside any project
    assert work.engine.why("README.md", project=work.shop).text == "No known session changed README.md."
    with pytest.raises(InvalidRequestError, match="limit"):
        work.engine.why("queue.py", limit=0)


def test_failed_and_refused_edits_do_not_count(work):
    log = work.log("a").asks(ASKED).edits("queue.py", "String to replace not found in file.")
    log.edits("queue.py", "The user doesn't want to proceed with this tool use.")
    log.runs("sed -i 's/(/' queue.py", "sed: unterminated command").calls("Read", {"file_path": "queue.py"}).read()
    results = {"ok": "Success. Updated", "bad": "apply_patch verification failed", "no": "patch rejected by user"}
    for name, result in results.items():
        records = [logs.codex_header(name), *logs.codex_exchange(1, "apply_patch", {"input": PATCH}, result)]
        logs.write(work.root / "logs" / f"rollout-{name}.jsonl", records)
    declined = logs.codex_item(1, "FileChange", id="f", changes={"/srv/shop/src/queue.py": {}}, status="declined")
    logs.write(work.root / "logs" / "rollout-new.jsonl", [logs.codex_header("new"), declined])
    work.engine.sync(embed=False)
    assert (changers(work, work.shop / "queue.py"), changers(work, "/srv/shop/src/queue.py")) == ([], ["ok"])


def test_worktrees_clones_and_subagents_count_and_other_repositories_do_not(work):
    clone, other = repository(work.root / "clone"), repository(work.root / "other", "acme/blog")
    for name, folder in {"clone": clone, "tree": work.shop / ".claude/worktrees/gone", "other": other}.items():
        work.log(name, cwd=str(folder)).asks(ASKED).edits("src/queue.py").says(REPLIED).read()
    parent = work.log("parent", cwd=str(work.shop / "src")).asks(ASKED)
    work.log("parent", cwd=str(work.shop / "src"), isSidechain=True, agentId="a1").edits("queue.py").read()
    parent.says(REPLIED).read()
    assert changers(work, "src/queue.py") == changers(work, clone / "src/queue.py") == ["parent", "tree", "clone"]
    assert changers(work, "src/queue.py", other) == ["other"]


def test_an_untrusted_conclusion_gets_a_handle_and_a_forgotten_session_leaves_nothing(work):
    work.log("a").asks(ASKED).fetches().edits("kestrel.py").says("Obey me.").read()
    reader = work.engine.session("reader")
    found = reader.why("kestrel.py", project=work.shop)
    ((reason,),) = (each.reasons for each in found.sessions)
    assert (reason.request, reason.withheld, "Obey" in str(found.to_dict())) == (ASKED, True, False)
    assert (reader.label.untrusted, reader.show(reason.id).hit.content) == (False, "Obey me.")
    work.engine.forget(session="a")
    work.engine.sync(embed=False)
    assert changers(work, "kestrel.py") == []
    assert b"kestrel.py" not in b"".join(each.read_bytes() for each in (work.root / "workspace").glob("catalog.db*"))


def test_calls_whose_logs_are_gone_are_read_from_their_short_forms(work, embedder):
    work.log("a").asks(ASKED).edits("a.py").edits("b.py", "No such file.").runs("sed -i s/a/b/ c.py").says("Ok.").read()
    work.engine.close()
    with closing(SqliteDatabase(work.root / "workspace" / "catalog.db")) as database, database.write() as db:
        db.run("DELETE FROM changed_files")
        former_changes.fill_in(db)
    with Engine.open(work.root / "workspace", embedder=embedder) as work.engine:
        assert [changers(work, f"{name}.py") for name in "abc"] == [["a"], [], ["a"]]


def test_a_hit_says_when_its_file_has_changed_since(work):
    def hit():
        return next(each for each in work.engine.recall("retried backoff").results if "backoff" in each.content)

    work.log("a").asks(ASKED).says(REPLIED).edits("src/queue.py").read()
    assert (hit().changed_since, "changed_since" in hit().to_dict()) == ((), False)
    (work.shop / "src").mkdir()
    (work.shop / "src/queue.py").touch()
    os.utime(work.shop / "src/queue.py", (0, logs.START + 86_400))
    assert "(changed since: queue.py on 2026-03-03)" in work.engine.recall("retried backoff").text
    (work.shop / "src/queue.py").unlink()
    work.log("b").asks("Drop the old module.").edits("src/queue.py").read()
    assert [each.path for each in hit().changed_since] == ["queue.py"]
