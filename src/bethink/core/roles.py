"""The roles that a turn can have, and what follows from each."""

from __future__ import annotations

from typing import Literal, NamedTuple

Role = Literal[
    "owner",
    "assistant",
    "call",
    "error",
    "other",
    "output",
    "plan",
    "commit",
    "report",
    "choice",
    "artifact",
    "attachment",
]


class RoleTraits(NamedTuple):
    wording: str  # in a hit's header; empty where the speaker's name stands instead
    by_session: bool  # it takes the label that its session had
    is_prose: bool  # it is embedded, and may be given to a prompt
    most_embedded: int | None = None  # of one turn's pieces; the rest are found by keyword

    def embeds(self, piece: int) -> bool:
        return self.is_prose and (self.most_embedded is None or piece < self.most_embedded)


ROLES: dict[Role, RoleTraits] = {
    "owner": RoleTraits("the owner said", by_session=False, is_prose=True),
    "other": RoleTraits("", by_session=False, is_prose=True),
    "assistant": RoleTraits("the assistant said", by_session=True, is_prose=True),
    "plan": RoleTraits("the assistant planned", by_session=True, is_prose=True),
    # A commit's message, or the text of a pull request.
    "commit": RoleTraits("the assistant wrote", by_session=True, is_prose=True),
    # Reports are long, and what matters in them is said again by the assistant.
    "report": RoleTraits("a subagent said", by_session=True, is_prose=True, most_embedded=3),
    # The assistant's question with the option that was picked. The assistant worded both.
    "choice": RoleTraits("the owner chose", by_session=True, is_prose=True),
    # A document that the assistant wrote beside a web chat, such as a canvas.
    "artifact": RoleTraits("the assistant wrote", by_session=True, is_prose=True),
    # A file or a long paste. The owner gave it, but anyone may have written it.
    "attachment": RoleTraits("an attachment said", by_session=False, is_prose=True),
    "call": RoleTraits("the assistant called", by_session=True, is_prose=False),
    "output": RoleTraits("a command printed", by_session=True, is_prose=False),
    "error": RoleTraits("a tool failed", by_session=True, is_prose=False),
}

# What the page calls them, where that is not their name. The `who` filter takes either.
ROLE_TITLES: dict[str, Role] = {
    "you": "owner",
    "someone else": "other",
    "tool call": "call",
    "tool error": "error",
    "command output": "output",
    "commit message": "commit",
    "subagent's report": "report",
    "your choice": "choice",
}

SESSION_ROLES = tuple(role for role, traits in ROLES.items() if traits.by_session)
TOOL_ROLES = tuple(role for role, traits in ROLES.items() if not traits.is_prose)
