"""The statements that only an agent's work needs: exchanges, requests and word codes."""

from ranking.conftest import minilm
from ranking.test_work import (
    mended,
    project,
    tainted,
    test_a_quoted_error_finds_the_fix_that_followed_however_far_off,
    test_a_short_prompt_is_understood_from_the_sessions_recent_turns,
    test_a_withheld_hit_gets_a_handle_of_trusted_words_and_opening_it_taints,
)

__all__ = [
    "mended",
    "minilm",
    "project",
    "tainted",
    "test_a_quoted_error_finds_the_fix_that_followed_however_far_off",
    "test_a_short_prompt_is_understood_from_the_sessions_recent_turns",
    "test_a_withheld_hit_gets_a_handle_of_trusted_words_and_opening_it_taints",
]


def test_these_run_on_postgresql(mended):
    assert mended._catalog.database.is_shared
