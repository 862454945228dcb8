import math
from datetime import UTC, datetime

import pytest

from bethink.recall.dates import dates_in

NOW = datetime(2026, 1, 21, 15, tzinfo=UTC).timestamp()  # a Wednesday


def first_period(text):
    periods = dates_in(text, NOW).periods
    return periods and tuple(
        f"{datetime.fromtimestamp(end, UTC):%F}" if math.isfinite(end) else "" for end in periods[0]
    )


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("what broke yesterday?", "2026-01-20", "2026-01-21"),
        ("the day before yesterday", "2026-01-19", "2026-01-20"),
        ("last night", "2026-01-20", "2026-01-21"),
        ("this morning", "2026-01-21", "2026-01-22"),
        ("Last  Week", "2026-01-12", "2026-01-19"),
        ("last weekend", "2026-01-17", "2026-01-19"),
        ("last month", "2025-12-01", "2026-01-01"),
        ("what last month was about", "2025-12-01", "2026-01-01"),
        ("last week we ran tests", "2026-01-12", "2026-01-19"),
        ("this year", "2026-01-01", "2027-01-01"),
        ("on Monday", "2026-01-19", "2026-01-20"),
        ("last Wednesday", "2026-01-14", "2026-01-15"),
        ("three days ago", "2026-01-18", "2026-01-19"),
        ("2 weeks ago", "2026-01-04", "2026-01-11"),
        ("in the past 10 days", "2026-01-11", "2026-01-22"),
        ("in the last week", "2026-01-14", "2026-01-22"),
        ("over the last two weeks", "2026-01-07", "2026-01-22"),
        ("in May 2023", "2023-05-01", "2023-06-01"),
        ("the last week of May 2023", "2023-05-01", "2023-06-01"),
        ("in May", "2025-05-01", "2025-06-01"),
        ("in 2019", "2019-01-01", "2020-01-01"),
        ("on 16 June, 2023", "2023-06-16", "2023-06-17"),
        ("on Sept. 3rd, 2024", "2024-09-03", "2024-09-04"),
        ("the 29th of February", "2024-02-29", "2024-03-01"),
        ("notes of 2025-03-09", "2025-03-09", "2025-03-10"),
        ("on the 30th", "2025-12-30", "2025-12-31"),
        ("before the 14th", "", "2026-01-14"),
        ("what was said before the 14th about cost", "", "2026-01-14"),
        ("until March 2024", "", "2024-04-01"),
        ("after 2025-03-09", "2025-03-10", ""),
        ("since last week", "2026-01-12", ""),
        ("between May 3 and May 9, 2023", "2023-05-03", "2023-05-10"),
        ("2023年5月的决定", "2023-05-01", "2023-06-01"),
        ("上周说了什么", "2026-01-12", "2026-01-19"),
    ],
)
def test_a_time_in_a_question_is_understood(text, start, end):
    assert first_period(text) == (start, end)


@pytest.mark.parametrize(
    "text",
    [
        "may I deploy?",
        "version 2 may be slow",
        "the 3rd attempt",
        "port 2020",
        "a limit of 2000 requests",
        "CVE-2023-1234",
        "February 30, 2023",
        "2023-13-45",
        "the last step",
        "",
    ],
)
def test_what_only_looks_like_a_time_is_none(text):
    assert first_period(text) == ()


def test_a_month_without_a_year_is_that_of_any_year():
    starts = [datetime.fromtimestamp(period.start, UTC) for period in dates_in("in July", NOW).periods]
    assert [(start.year, start.month) for start in starts[:3]] == [(2025, 7), (2024, 7), (2023, 7)]
