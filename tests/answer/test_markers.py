import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bethink.answer.markers import checked, markers_in


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("Thursdays [1]. Fridays [3].", "Thursdays [1]. Fridays."),
        ("Thursdays[2][0][12].", "Thursdays[2]."),
        ("Thursdays [1], [9].", "Thursdays [1]."),
        ("Thursdays [1][9].", "Thursdays [1]."),
        ("Thursdays [2, 7, 1] or [1-99] or [3–5].", "Thursdays [1][2] or [1][2] or."),
        ("Thursdays [Source 2] [^1] [passage 8].", "Thursdays [2] [1]."),
        ("周四【1】【9†source】。", "周四[1]。"),
        ("Thursdays [[9]9].", "Thursdays."),
        ("Thursdays [" + "9" * 5000 + "].", "Thursdays."),
        ("Thursdays [1]. Fridays [9…", "Thursdays [1]. Fridays…"),
        ("Read `argv[9]` [9].\n```\nx = [1, 7]\n```\n[1]", "Read `argv[9]`.\n```\nx = [1, 7]\n```\n[1]"),
        ("A stray ` hides nothing [9].", "A stray ` hides nothing."),
        ("\n [sic], [2026-09-20] and [a link](x) stay, \n", "[sic], [2026-09-20] and [a link](x) stay,"),
    ],
    ids=lambda text: ascii(text[:30]),
)
def test_only_markers_of_sent_passages_are_kept(written, kept):
    assert "".join(checked([written], sent=2)) == kept
    assert "".join(checked(written, sent=2)) == kept


@settings(max_examples=300, deadline=None)
@given(st.lists(st.text("[]]【19,- a\n`", max_size=4) | st.sampled_from(["[1]", "[9]", " [", "```"]), max_size=12))
def test_no_way_of_cutting_the_stream_lets_another_marker_through(pieces):
    streamed = list(checked(pieces, sent=2))
    found = [marker[0] for marker in markers_in("".join(streamed))]
    assert set(found) <= {"[1]", "[2]"}
    assert found == [marker[0] for piece in streamed for marker in markers_in(piece)]
    assert "".join(streamed) == "".join(checked(["".join(pieces)], sent=2))


def test_words_are_passed_on_before_the_model_writes_more():
    pieces = iter(["We", " deploy", " [1]", " today"])
    stream = checked(pieces, sent=1)
    assert [next(stream) for _ in range(3)] == ["We", " deploy", " [1]"]
    assert list(pieces) == [" today"]
