"""Small helpers for the sentences that people read."""

NO_SUCH = "Nothing is from that"  # starts the gap about a project or a speaker that a filter names in vain


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")
