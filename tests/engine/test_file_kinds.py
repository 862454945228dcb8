"""What a collection does with code, mail and scans."""

import io
import json

import pytest

from bethink import UnreadableFileError
from bethink.api.render import origin
from bethink.policy import ToolCall, effects_of
from bethink.readers import ocr
from support.documents import chunks
from support.folders import write
from support.office import xlsx

CODE = {"cart.py": "import os\n\ndef total_price():\n    return 1\n", "app.json": '{"port": 8080}'}
MAIL = "From: Ann <ann@example.org>\nDate: Mon, 2 Mar 2026 09:00:00 +0000\nSubject: Rent\n\nThe rent rises.\n"


def origins(engine, query):
    return [origin(hit).rpartition("/")[2] for hit in engine.recall(query).primary]


def test_a_folders_code_is_read_on_request_and_from_then_on(engine, folder):
    report = engine.add(write(folder, CODE))
    assert (report.added, report.code_left_out) == (0, {".py": 1, ".json": 1})
    assert report.warnings == ["no file was read: a folder's code is read only with --code"]
    assert engine.add(folder, code=True).added == 2
    assert origins(engine, "total_price")[0].startswith("cart.py:3-4, total_price, ")
    write(folder, {"more.go": "package more\n"})
    assert (engine.sync().added, engine.add(folder).unchanged, engine.status().collections[0].code) == (1, 3, True)
    assert (engine.add(folder, code=False).removed, engine.status().passages) == (3, 0)


def test_a_named_file_is_read_also_where_its_folder_skips_it(engine, folder):
    assert len(engine.add(write(folder, {"a.min.js": "f()"}), code=True).skipped) == 1
    assert engine.add(folder / "a.min.js").added == 1
    assert engine.sync().unchanged == 2


def test_a_log_is_never_taken_for_configuration(engine, folder):
    engine.add(write(folder, {"chat.json": "{}"}), code=True)
    messages = [{"sender": "human", "text": "Where is the kettle?", "uuid": "m"}]
    write(folder, {"chat.json": json.dumps([{"uuid": "c", "name": "Tea", "chat_messages": messages}])})
    engine.sync()
    assert engine.status().kinds == {"turn": 1}


def test_mail_is_untrusted_whatever_is_vouched_for(engine, folder):
    engine.add(write(folder, {"inbox/a.eml": MAIL, "plan.md": "Paint the door."}))
    engine.memory.vouch(f"file:{folder}/inbox/a.eml")
    engine.add(folder, untrusted=False, loosen_labels=True)
    assert origins(engine, "rent rises")[0] == "a.eml, message from Ann <ann@example.org>, 2026-03-02"
    assert engine.recall("rent rises").primary[0].labels.untrusted
    assert not engine.recall("paint").primary[0].labels.untrusted


@pytest.mark.parametrize(
    ("name", "added"), [("Inbox", "Inbox"), ("cur/17.M5.host", "cur/17.M5.host"), ("A.mbox/mbox", "")]
)
def test_mail_is_known_without_its_extension(engine, folder, name, added):
    envelope = "From - Mon Mar  2 09:00:00 2026\n" * ("cur" not in name)
    engine.add(write(folder, {name: f"{envelope}Received: by a\n\tfor b\n{MAIL}"}) / added)
    (hit,) = engine.recall("rent rises").primary
    assert hit.labels.untrusted and hit.provenance.part == "message from Ann <ann@example.org>"
    for command, taints in [(f"cat {name}.md", False), (f"cat {name}", True)]:
        session = engine.session(command)
        session.before_tool(effects_of(ToolCall("Bash", {"command": command}, str(folder)), engine.config.trust))
        assert session.label.untrusted == taints


def test_reading_mail_with_a_tool_taints_a_session(engine, folder):
    engine.add(write(folder, {"inbox/a.eml": MAIL, "inbox/plan.md": "Paint the door."}))
    tainting = ["cat inbox/a.eml", "cat inbox/a*", "grep -r rent .", "cat inbox/not-yet-synced.EML"]
    for number, command in enumerate([*tainting, "cat inbox/plan.md", "cat inbox/*.md"]):
        session = engine.session(f"s{number}")
        session.before_tool(effects_of(ToolCall("Bash", {"command": command}, str(folder)), engine.config.trust))
        assert session.label.untrusted == (command in tainting), command


@pytest.mark.skipif(not ocr.is_installed(), reason="needs the ocr extra")
def test_a_scan_is_skipped_until_ocr_is_installed(engine, folder, monkeypatch):
    from PIL import Image, ImageDraw

    picture, scan = Image.new("RGB", (420, 160), "white"), io.BytesIO()
    ImageDraw.Draw(picture).text((10, 60), "The boiler was serviced", "black", font_size=28)
    picture.save(folder / "note.png")
    picture.save(scan, "PDF", resolution=216)
    with monkeypatch.context() as without:
        without.setattr(ocr, "is_installed", lambda: False)
        assert engine.add(folder).images_left_out == {".png": 1}
        for name, data in [("a.pdf", scan.getvalue()), ("a.png", b"x")]:
            with pytest.raises(UnreadableFileError, match="extra ocr"):
                chunks(name, data)
    assert engine.sync().added == 1
    assert engine.recall("boiler").primary[0].content == "The boiler was serviced"


def test_a_huge_sparse_sheet_costs_only_its_file(engine, folder):
    report = engine.add(
        write(folder, {"a.xlsx": xlsx("S", {1: {"A": "x"}, 1048576: {"XFD": "y"}}), "b.csv": "a,b\n1,2"})
    )
    assert report.added == 1
    assert "too many cells" in report.skipped[0].reason
