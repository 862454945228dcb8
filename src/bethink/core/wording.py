"""Small helpers for the sentences that people read."""

NO_SUCH = "Nothing is from that"  # starts the gap about a project or a speaker that a filter names in vain


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def about_as_long(seconds: float) -> str:
    if seconds < 60:
        return "under a minute"
    return (
        f"about {counted(round(seconds / 60), 'minute') if seconds < 6000 else counted(round(seconds / 3600), 'hour')}"
    )
