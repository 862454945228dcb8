"""The file itself: what other programs may write, and what is refused."""

import io
import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bethink import FormatVersionError, InvalidRequestError, LimitError, NotFoundError, RefusedError
from bethink.exchange import lines as format
from support import logs
from support.exchange import exported, held, hit, is_idle, merge, opened, work_in

HEADER = {"type": "header", "format": "bethink-memory", "version": 1, "origin": "crm", "exported_at": logs.iso(0)}
LABELS = {"class": "private", "untrusted": False}
NOTE = {"type": "note", "id": "a" * 16, "text": "We ship on Thursdays.", "time": logs.iso(0), **LABELS}
TURN = NOTE | {"type": "turn", "id": "b" * 16, "session": {"harness": "crm", "id": "1"}, "role": "owner"}
END = {"type": "end"}


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    root = tmp_path_factory.mktemp("sample")
    with opened(root / "workspace") as engine:
        work_in(engine, root / "work")
        return list(engine.export_lines()), held(engine)


def everything(engine):
    return exported(engine)[1:], engine.status().passages


def test_a_file_that_is_cut_or_damaged_at_any_type_of_line_changes_nothing(b, sample):
    lines, before = sample[0], everything(b)
    for at in {json.loads(line)["type"]: at for at, line in enumerate(lines) if at}.values():
        for data, number in ((lines[:at], at), ([*lines[:at], lines[at][:12] + b"\n", *lines[at + 1 :]], at + 1)):
            with pytest.raises(InvalidRequestError, match=f", line {number}: .*cut off.*Nothing was imported"):
                b.merge_lines(io.BytesIO(b"".join(data)))
    with pytest.raises(InvalidRequestError, match=f"had {len(lines)} lines and has {len(lines) - 1}"):
        b.merge_lines(io.BytesIO(b"".join([lines[0], *lines[2:]])))
    assert everything(b) == before


def test_each_bad_line_is_named(b):
    for lines, problem in (
        ([], "line 1: the file is empty"),
        ([logs.plain(1, "owner", "Hello.")], "line 1: this is not a file that `bethink export` wrote"),
        ([HEADER | {"origin": "a\n[1] identity"}, END], "line 1: 'origin'"),
        ([HEADER, {"type": "poem"}, END], "line 2: its type is 'poem'"),
        ([HEADER, [], END], "line 2: it is not a JSON object"),
        ([HEADER, NOTE | {"untrusted": "no"}, END], "line 2: 'untrusted'"),
        ([HEADER, NOTE | {"clas": "secret"}, END], "line 2: 'clas'"),
        ([HEADER, NOTE | {"time": "2026-01-02 10:00"}, END], "line 2: 'time'.*zone"),
        ([HEADER, NOTE | {"time": float("nan")}, END], "line 2: 'time'"),
        ([HEADER, NOTE | {"time": -5}, END], "line 2: 'time'"),
        ([HEADER, NOTE | {"kind": "moved"}, END], 'line 2: .*"file"'),
        ([HEADER, TURN, NOTE, END], 'line 3: "note" lines must come before'),
        ([HEADER, TURN | {"log": 7}, END], "line 2: no earlier line describes log 7"),
        ([HEADER, TURN, TURN, END], "line 3: one of its ids is used twice"),
        ([HEADER, NOTE | {"type": "passage"}, END], "line 2: a passage must follow its document"),
        ([HEADER, NOTE, END, HEADER], "line 4: one file holds one export"),
    ):
        with pytest.raises(InvalidRequestError, match=problem):
            merge(b, lines)
    with pytest.raises(FormatVersionError, match=r"line 1: the file has version 2.*upgrade"):
        merge(b, [HEADER | {"version": 2, "new": True}, END])
    assert held(b) == []


def test_a_line_over_the_limit_is_refused(memory):
    with pytest.raises(LimitError, match=r"line 2: .*limits.transcript_line_mb"):
        merge(memory("b", limits={"transcript_line_mb": 1}), [HEADER, NOTE | {"text": "a" * 2**21}, END])


def test_a_file_may_be_saved_again_by_an_editor(b, sample):
    lines = (json.dumps(json.loads(line), sort_keys=True).encode() for line in sample[0])
    b.merge_lines(io.BytesIO(b"\xef\xbb\xbf" + b"\r\n\r\n".join(lines)))
    assert held(b) == sample[1]


def test_another_programs_lines_are_cleaned_and_labelled_as_any_text(b):
    secret = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5"
    entry = {"type": "entry", "file": "user.md", "text": f"Uses {secret}", "time": logs.iso(0)}
    note = NOTE | {"text": f"Thursday \0\ud800\u2028 {secret}", "tags": [secret]}
    lines = [HEADER, note, entry, TURN | {"role": "other", "text": f"Greetings {secret}"}, END]
    merge(b, lines)
    assert hit(b, "Greetings").labels.untrusted
    assert hit(b, "Thursday").content == "Thursday \ufffd\ufffd\u2028 [redacted]"
    written = b"".join(b.export_lines()).decode()
    assert secret not in written
    assert len(written.splitlines()) == written.count("\n")
    assert is_idle(merge(b, lines))


def test_the_importers_own_exclusions_hold(memory, sample):
    b = memory("b", conversations={"exclude_projects": ["/srv/shop"]})
    assert "turn" not in b.merge_lines(io.BytesIO(b"".join(sample[0]))).added


def test_only_an_earlier_export_is_replaced_unasked(a, folder):
    a.note("The code is zebra.")
    (folder / "diary.txt").write_text("Mine.")
    for path, error in (
        (folder / "diary.txt", RefusedError),
        (folder, InvalidRequestError),
        (a.workspace / "x", InvalidRequestError),
    ):
        with pytest.raises(error):
            a.export(path)
    with pytest.raises(NotFoundError):
        a.merge(folder / "none.jsonl")
    assert a.export(folder / "memory.jsonl").lines == a.export(folder / "memory.jsonl").lines == {"note": 1}
    assert sorted(each.name for each in folder.iterdir()) == ["diary.txt", "memory.jsonl"]


def test_an_export_in_a_collection_is_not_indexed(a, folder, sample):
    (folder / "memory.jsonl").write_bytes(b"".join(sample[0]))
    assert a.add(folder, code=True).passages == 0


@given(st.floats(0, 4e9).filter(lambda time: time == 0 or time > 1))
def test_a_time_keeps_every_digit(time):
    written = format.Driven(after=time, started_at=-time).model_dump()
    assert dict(format.Driven(**written)) == {"after": time, "started_at": -time, "ended_at": None}


def test_the_manual_has_a_file_that_imports_and_names_every_key(b):
    manual = (Path(__file__).parents[2] / "docs/exchange.md").read_text()
    example = manual.partition("```json\n")[2].partition("```")[0]
    assert b.merge_lines(io.BytesIO(example.encode())).added == {"note": 1, "session": 1, "turn": 1}
    for kind in (kind for group in format.ORDER for kind in group):
        (row,) = re.findall(rf"^\| \d+ \| `{kind.TYPE}` .*", manual, re.MULTILINE)
        assert {key for key in kind.model_fields if f"`{key}`" not in row} <= {"sensitivity", "untrusted"}


def test_lines_come_from_any_iterable_and_all_metadata_travels(a, b):
    a.add_text("Figs.", metadata={"far": 1e300, "odd": "\0"})
    with pytest.raises(InvalidRequestError, match="metadata"):
        a.add_text("Plums.", metadata={"half": "\ud800"})
    assert b.merge_lines(a.export_lines()).added == {"text": 1}
    assert b.texts()[0].metadata == {"far": 1e300, "odd": "\0"}
    assert is_idle(a.merge_lines(a.export_lines()))
    assert is_idle(b.merge_lines(io.StringIO(b"".join(a.export_lines()).decode())))
    for wrong in ("memory.jsonl", None, [{"type": "header"}]):
        with pytest.raises(InvalidRequestError, match=r"its lines|neither text"):
            b.merge_lines(wrong)
