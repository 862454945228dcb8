from datetime import UTC, datetime, timedelta, timezone

import pytest
from markdown_it import MarkdownIt

from support.documents import chunks, read, text_of

AWKWARD = """\
# Top #

#hashtag is no heading

````md
```
# in a fence
```
````

Two lines
of title
========

- item
---

1. step
   ```sh
   # a comment
   ```

<!--
# commented out
-->

    # indented code

| a |
|---|

Second
------
- ```
  # in a fence that the list ends
###### Six
####### seven
~~~
# never closed
"""


def test_headings_are_those_that_a_commonmark_parser_finds():
    expected = [
        (token.map[0], int(token.tag[1])) for token in MarkdownIt().parse(AWKWARD) if token.type == "heading_open"
    ]
    found = [
        (AWKWARD.count("\n", 0, block.start), block.level) for block in read("a.md", AWKWARD).blocks if block.level
    ]
    assert found == expected
    assert len(found) == 4


def test_text_stays_as_written_while_heading_names_lose_their_markup():
    note = "# Use `retry_budget` in **[the API](http://x)** and [[Kafka|queues]]\n\nSee [this](a.md) and `code`."
    [chunk] = chunks("a.md", note)
    assert (chunk.text, chunk.headings) == (note, ("Use retry_budget in the API and queues",))


def test_front_matter_gives_title_aliases_tags_and_date():
    note = "---\ntitle: 'Leaving: Kafka'\naliases:\n  - MQ, old\n  - no\n"
    note += "tags: [infra, '#ops']\ndate: 2024-03-05\n---\nBody"
    document = read("a.md", note)
    assert (document.title, document.aliases, document.tags) == ("Leaving: Kafka", ("MQ, old", "no"), ("infra", "ops"))
    assert document.date == datetime(2024, 3, 5, tzinfo=UTC)
    assert [(chunk.text, chunk.location.lines) for chunk in chunks("a.md", note)] == [("Body", (9, 9))]


def test_toml_front_matter_is_read_too():
    document = read("a.md", '+++\ntitle = "Hugo"\ntags = ["a"]\ndate = 2024-03-05T10:00:00+02:00\n+++\nBody')
    assert (document.title, document.tags) == ("Hugo", ("a",))
    assert document.date == datetime(2024, 3, 5, 10, tzinfo=timezone(timedelta(hours=2)))


@pytest.mark.parametrize(
    ("written", "day"),
    [("2024/3/5", 5), ("March 5th, 2024", 5), ("5 Mar 2024", 5), ("01/02/2024", None), ("2024-02-31", None)],
)
def test_a_date_is_read_only_where_it_is_certain(written, day):
    assert read("a.md", f"---\ndate: {written}\n---\nBody").date == (day and datetime(2024, 3, day, tzinfo=UTC))


def test_other_properties_and_a_note_of_properties_alone_can_be_found():
    assert "quarterly budget" in text_of("a.md", "---\nsummary: quarterly budget\n---\nBody")
    assert "Only this" in text_of("a.md", "---\ntitle: Only this\n---\n")


def test_broken_front_matter_is_read_as_text():
    for front in ("title: [unclosed", "title: a: b", "a: " + "[" * 20_000, "title: {{date}} x"):
        note = f"---\n{front}\n---\n\n# Plan\n\nBody"
        *before, last = chunks("a.md", note)
        assert front[:3] in "".join(chunk.text for chunk in before)
        assert (before[0].headings, last.headings, last.location.lines) == ((), ("Plan",), (5, 7))


def test_front_matter_that_never_closes_loses_nothing():
    assert text_of("a.md", "---\ntitle: Open\n\nBody") == "---\ntitle: Open\n\nBody"


def test_front_matter_cannot_smuggle_in_unstorable_characters():
    assert read("a.md", '---\ntitle: "a\\0b"\n---\nBody').title == "a\ufffdb"


def test_inline_tags_are_found_outside_code():
    note = (
        "#inbox and #project/alpha, #日本 but not #12, a#b, `x #code`, [x](y#z)\n\n```\n#fenced\n```\n\n    #include\n"
    )
    assert read("a.md", f"---\ntags: inbox, daily\n---\n{note}").tags == ("inbox", "daily", "project/alpha", "日本")


def test_the_title_is_a_leading_top_heading_or_nothing():
    assert [read("a.md", note).title for note in ("# One\n\n# Two", "## Minor\n\n# One", "Text")] == ["One", None, None]


@pytest.mark.parametrize("space", "\u00a0\u202f\u2009\u3000")
def test_any_space_may_follow_the_hashes_of_a_heading(space):
    text = f"#{space}Plans{space}#\n\nOne.\n\nLater\n---{space}\n\nTwo.\n"
    assert (read("a.md", text).title, read("a.md", text).tags) == ("Plans", ())
    assert chunks("a.md", text, size=16)[-1].headings == ("Plans", "Later")
