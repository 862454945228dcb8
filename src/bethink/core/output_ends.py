"""Apart from `failures`, whose patterns would take a hook longer to compile than all the rest of its work."""

_READ_AT_EACH_END = 4000


def both_ends(output: str) -> str:
    """All of a command's output that bears on the marks of its failure."""
    is_short = len(output) <= 2 * _READ_AT_EACH_END + 1
    return output if is_short else f"{output[:_READ_AT_EACH_END]}\n{output[-_READ_AT_EACH_END:]}"
