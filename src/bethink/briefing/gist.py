"""Picks the sentences that carry a turn. The cues are English; other languages get a turn's first sentences."""

from __future__ import annotations

import re

from bethink.api.render import one_line

_LONGEST_READ = 12_000
_LONGEST_CODE = 120
_FEWEST_TELLING_WORDS = 6

_CODE_BLOCK = re.compile(r"^[ \t]*```[^\n]*\n(.*?)(?:^[ \t]*```|\Z)", re.DOTALL | re.MULTILINE)
_LINK = re.compile(r"\[([^\[\]\n]{1,200})\]\([^()\s]{1,500}\)")
_MARKUP = re.compile(r"^(?:#+ |> ?|[-*•] |\d{1,2}[.)] )+|\*\*|^\|.*|^[-=_*]{3,}$|</?[a-z_-]{3,30}>$")
_SENTENCE_END = re.compile(r"(?<!e\.g\.)(?<!i\.e\.)(?<! vs\.)(?<=[.!?])\s+(?=[^a-z\s])|(?<=[。！？])")
_WORD = re.compile(r"[぀-ヿ一-鿿]{1,2}|[^\s぀-ヿ一-鿿]+")
_CHORE_WORDS = frozenset(
    """a ahead all also and branch can change changes commit commits continue could create do draft go good great in
    into it just let lets logical looks make me meaningful new now ok okay on one open please pr proceed push put s
    separate ship sounds sure thank thanks that the them then these this to up with yeah yep yes you""".split()  # noqa: SIM905
)
_OPEN = re.compile(
    r"""\b(?:todo|next\ steps?|(?:as|for|in)\ a\ follow[ -]?up|not\ yet|what['’]s\ left|left\ (?:open|to|for)
      | (?:have|has|did|could|is|are|was)(?:n['’]t|\ not)\ (?:yet|been|run|push|commit|test|verif|done|fix|finish)\w*
      | still\ (?:needs?|fails?|failing|open|missing|to|has\ to|have\ to|pending|broken)|blocked\ (?:on|by)
      | remain(?:s|ing)?\ (?:open|to|work|items?|issues?|tasks?|steps?)|open\ (?:questions?|items?)
      | unfinished|uncommitted|unpushed|untested)\b
      | ^(?:next|remaining|open|pending|outstanding|to\ do|follow[ -]?ups?)\b(?:\ \w+)?(?:[:,]|$)
      | 待办|下一步|尚未|还没""",
    re.IGNORECASE | re.VERBOSE,
)
_OFFER = re.compile(r"\b(?:want me to|shall i|should i|would you like|if you want|do you want)\b|[?？]$", re.IGNORECASE)
_NOTHING_OPEN = re.compile(r"\b(?:no|nothing)\b(?: \w+){0,2} (?:remain|left|open|uncommitted|follow)", re.IGNORECASE)
_DECISION = re.compile(
    r"""\b(?:don['’]?t|do\ not|never|always|instead|rather|must|only|stick\ (?:with|to)|go\ with|decided?|decision
      | prefer|keep|leave|we(?:['’]ll|\ will|\ should)?\ use|let['’]?s\ (?:not|use|stay|drop|skip))\b
      | ^(?:no|use|stop)\b[ ,]+\w+\W+\w | 不要|必须""",
    re.IGNORECASE | re.VERBOSE,
)
_CAUSE = re.compile(
    r"\b(?:because|caused?|fixed|needs?|needed|requires?|instead|missing|was not|wasn['’]t|is not|isn['’]t)\b",
    re.IGNORECASE,
)


def sentences(text: str) -> list[str]:
    """Without tables and Markdown's marks. Of a block of code, only a short one stays."""
    text = _both_ends(text)
    is_all_quoted = len(_CODE_BLOCK.sub("", text).strip()) < _LONGEST_CODE  # as the draft of a message is
    prose = _CODE_BLOCK.sub(lambda block: block[1] if is_all_quoted or len(block[1]) < _LONGEST_CODE else "", text)
    lines = (_MARKUP.sub("", _LINK.sub(r"\1", line.strip())).strip() for line in prose.splitlines())
    return [one_line(each) for line in lines for each in _SENTENCE_END.split(line) if each.strip()]


def joined(parts: list[str]) -> str:
    """Items of a list have no full stop."""
    return " ".join(each if each[-1] in ".!?:;,。！？" else f"{each};" for each in parts).removesuffix(";")


def flat(text: str) -> str:
    return joined(sentences(text)) or one_line(text[:_LONGEST_READ])


def cut(text: str, most: int) -> str:
    """At a sentence's end where that gives up little, or else at a word's."""
    if len(text) <= most:
        return text
    start = text[: max(0, most - 1)]
    if (end := max(start.rfind(mark) for mark in (". ", "? ", "! "))) > 0.7 * most:
        return start[: end + 1]
    return (start.rpartition(" ")[0] if " " in start[-20:] else start).rstrip(",;: ") + "…"


def is_telling(request: str) -> bool:
    """Not "yes, do it" or "commit and push", which say nothing of the work."""
    start = request[:500].lower()
    subject = [word for word in re.findall(r"\w+", start) if word not in _CHORE_WORDS]
    return len(subject) >= 2 or (bool(subject) and len(_WORD.findall(start)) >= _FEWEST_TELLING_WORDS)


def is_decision(sentence: str) -> bool:
    return bool(_DECISION.search(sentence)) and not sentence.endswith("?")


def names_a_cause(sentence: str) -> bool:
    return bool(_CAUSE.search(sentence))


def done_and_open(reply: str) -> tuple[str, str]:
    """What a reply reports, and what it leaves open: work that it names as undone, and a question at its end."""
    parts, done, left = sentences(reply), list[str](), list[str]()
    in_list = 0
    for at, each in enumerate(parts):
        names_work = _OPEN.search(each) and not _NOTHING_OPEN.search(each)
        is_open = names_work or in_list > 0 or (at >= len(parts) - 2 and _OFFER.search(each))
        (left if is_open else done).append(each)
        is_heading = each.endswith(":") or (each[-1] not in ".!?。" and len(each) < 25)
        in_list = 3 if is_open and is_heading and not in_list else max(0, in_list - 1)
    return joined(done), joined(left)


def about(reply: str, word: str, room: int) -> str:
    """How a reply begins, and what it says of a word if the start has no room for that."""
    parts = sentences(reply)
    start, mention = cut(joined(parts), room), next((each for each in parts if word in each), "")
    if word in start or len(mention) < len(word) + 30:
        return start
    mention = cut(mention, room // 2)
    return f"{cut(start, room - len(mention) - 3).rstrip('…')} … {mention}"


def _both_ends(text: str) -> str:
    half = _LONGEST_READ // 2
    return text if len(text) <= _LONGEST_READ else f"{text[:half]}\n{text[-half:]}"
