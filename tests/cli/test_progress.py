from types import SimpleNamespace

from bethink.api.types.sync import Progress
from bethink.surfaces.cli import progress


def last_line(monkeypatch, capsys, events):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(progress, "time", clock)
    with progress.ProgressDisplay() as display:
        for clock.now, event in events.items():
            display.update(Progress(*event))
    return " ".join(capsys.readouterr().err.splitlines()[-1].split())


def test_a_stage_keeps_its_rate_when_another_cuts_in(monkeypatch, capsys):
    events = {10: ("asking", 100, 400), 19: ("embedding", 5, 5), 20: ("embedding", 5, 5), 25: ("asking", 200, 400)}
    assert last_line(monkeypatch, capsys, events) == "asking 200/400, 8.00 questions/s, 00:25 left"


def test_a_stage_that_starts_again_is_timed_afresh(monkeypatch, capsys):
    events = {10: ("embedding", 50, 50), 100: ("reading", 9, 9), 110: ("embedding", 60, 120)}
    assert last_line(monkeypatch, capsys, events) == "embedding 60/120, 6.00 passages/s, 00:10 left"
