"""The tests of projects and corrections that have SQL of their own, run again on PostgreSQL."""

# ruff: noqa: F401

from projects.conftest import blog, shop
from projects.test_corrections import (
    test_a_correction_ends_the_old_fact_and_can_be_undone,
    test_a_marked_turn_is_ranked_lower_with_its_reason_and_never_injected,
    test_saving_names_the_notes_on_the_same_subject,
)
from projects.test_projects import (
    test_a_collection_can_belong_to_a_project,
    test_a_log_names_the_remote_of_a_folder_that_is_gone,
    test_a_name_that_matches_nothing_says_which_exist,
)
