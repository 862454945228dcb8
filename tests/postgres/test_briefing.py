"""What earlier sessions did is told from a shared store as from the embedded one."""

from conversations import test_file_history
from hooks import test_briefing, test_remedies

work = test_briefing.work
test_a_briefing = test_briefing.test_only_trusted_text_within_the_clearance_is_told
test_a_history = test_file_history.test_each_session_comes_with_the_request_and_conclusion_of_its_change
test_a_changed_file = test_file_history.test_a_hit_says_when_its_file_has_changed_since
test_a_remedy = test_remedies.test_an_untrusted_remedy_gets_a_handle
