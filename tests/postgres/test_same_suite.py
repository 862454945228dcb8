"""The embedded store's tests, run again on PostgreSQL. Left out are those of the embedded store's own files."""

from importlib import import_module

from engine.test_keeping import chats, docs  # noqa: F401
from engine.test_response import notes  # noqa: F401
from engine.test_stopped_writer import impatient  # noqa: F401

MODULES = {
    "engine": ("filters", "graph", "keeping", "keeping_in_step", "processes", "response", "stopped_writer"),
    "memory": ("actions", "forget", "session_prefixes", "ways_around"),
}
EMBEDDED_ONLY = {
    "test_a_damaged_catalog_is_reported_and_left_alone",
    "test_a_newer_catalog_is_refused",
    "test_a_vector_is_forgotten_while_the_model_is_switched_off",
    "test_any_damaged_index_file_is_rebuilt",
    "test_a_refusal_says_what_to_do_and_changes_no_byte",
    # These edit files that are read-only copies here.
    "test_a_file_over_its_limit_can_only_shrink",
    "test_an_earlier_wording_that_quotes_it_after_quotes_and_backslashes_is_forgotten",
    "test_a_forgotten_note_leaves_no_byte_though_another_engine_is_open",
    "test_random_edits_end_as_a_workspace_built_afresh",  # Ids, which settle ties, depend here on the machine's name.
}
# Slow, and about something that no store has a part in.
NOT_OF_THE_STORE = {
    "test_lines_and_bytes_address_the_file_on_disk",
    "test_a_bad_option_is_named",
    "test_bad_input_is_refused_in_one_line",
    "test_an_odd_line_of_a_gitignore_leaves_the_others_in_force",
    "test_labels_follow_a_file",
    "test_with_the_flag_it_goes_but_not_in_a_dry_run",
    "test_with_the_flag_they_loosen_at_once",
    "test_a_header_cannot_be_forged",
    "test_background_work_tells_the_time_left_at_its_rate_so_far",
}

for module in (f"{package}.test_{name}" for package, names in MODULES.items() for name in names):
    tests = {name: test for name, test in vars(import_module(module)).items() if name.startswith("test_")}
    assert globals().keys().isdisjoint(tests)
    globals().update({name: test for name, test in tests.items() if name not in EMBEDDED_ONLY | NOT_OF_THE_STORE})
