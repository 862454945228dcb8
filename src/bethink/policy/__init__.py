"""The one policy that assigns labels, for logs and for live sessions alike.

It stores nothing and needs only the standard library, since a hook runs it before every tool call.
"""

from bethink.policy.effects import PATCHED_FILE, Effects, resolved
from bethink.policy.labels import UNTRUSTED, LabelChange, labels_in_recalled_text, rises_from, turn_labels
from bethink.policy.tools import (
    ToolCall,
    command_line_of,
    effects_of,
    effects_of_prompt,
    is_listing,
    lists_nothing,
    process_polled_by,
    remotes_added_by,
)

__all__ = [
    "PATCHED_FILE",
    "UNTRUSTED",
    "Effects",
    "LabelChange",
    "ToolCall",
    "command_line_of",
    "effects_of",
    "effects_of_prompt",
    "is_listing",
    "labels_in_recalled_text",
    "lists_nothing",
    "process_polled_by",
    "remotes_added_by",
    "resolved",
    "rises_from",
    "turn_labels",
]
