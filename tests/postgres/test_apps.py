"""The statements that only messages, a turn's context and added texts need."""

from apps.test_context import test_a_sessions_own_turns_are_recalled_once_they_are_out_of_view
from apps.test_messages import test_a_time_tells_one_yes_from_the_next, test_what_was_forgotten_does_not_come_back
from apps.test_texts import (
    shop,
    test_a_name_replaces_and_what_is_left_unsaid_stays,
    test_a_text_is_cited_and_filtered_by_exact_metadata,
    test_a_text_without_a_name_is_stored_once_and_can_be_removed_by_its_path,
    test_texts_outlast_upkeep_and_are_in_both_kinds_of_backup,
)

__all__ = [
    "shop",
    "test_a_name_replaces_and_what_is_left_unsaid_stays",
    "test_a_sessions_own_turns_are_recalled_once_they_are_out_of_view",
    "test_a_text_is_cited_and_filtered_by_exact_metadata",
    "test_a_text_without_a_name_is_stored_once_and_can_be_removed_by_its_path",
    "test_a_time_tells_one_yes_from_the_next",
    "test_texts_outlast_upkeep_and_are_in_both_kinds_of_backup",
    "test_what_was_forgotten_does_not_come_back",
]
