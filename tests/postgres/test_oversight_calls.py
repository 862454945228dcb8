"""The owner's views ask the catalog questions of their own."""

from oversight import test_oversight as embedded

engine = embedded.engine
test_a_project = embedded.test_a_project_shows_just_what_its_next_session_is_given
test_a_transcript = embedded.test_a_transcript_comes_in_parts_of_whole_turns_and_says_where_taint_began
test_a_preview = embedded.test_a_preview_says_what_the_vouch_then_does_and_changes_nothing
test_the_revision = embedded.test_the_revision_follows_every_change_and_no_reading
