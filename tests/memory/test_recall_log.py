import time

from bethink import Engine
from bethink.config import Config
from bethink.core.records import iso_time


def opened(workspace, **recall):
    return Engine.open(workspace, config=Config.from_dict({"embedder": {"model": "none"}, "recall": recall}))


def test_a_month_goes_once_all_of_it_is_too_old(tmp_path):
    old, recent, now = (f"{iso_time(time.time() - days * 86_400)[:7]}.jsonl" for days in (100, 60, 0))
    with opened(tmp_path, log_days=60) as engine:
        (tmp_path / "recalls").mkdir()
        for name in (old, recent, "mine.txt"):
            (tmp_path / "recalls" / name).write_text("{}\n")
        engine.recall("kafka")
    assert {path.name for path in (tmp_path / "recalls").iterdir()} == {recent, now, "mine.txt"}


def test_the_log_keeps_its_latest_entries_within_its_size(tmp_path):
    with opened(tmp_path, log_kb=1) as engine:
        for number in range(30):
            engine.recall(f"question {number}")
            assert sum(path.stat().st_size for path in (tmp_path / "recalls").iterdir()) <= 1000
        asked = [each.query for each in engine.recalls()[0].recalls]
    assert len(asked) > 5
    assert asked == [f"question {29 - back}" for back in range(len(asked))]
