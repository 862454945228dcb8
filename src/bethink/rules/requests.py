"""The requests in a prompt, each with the signs that it is meant to last. The turns of phrase are English."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from bethink.core.remembering import to_remember
from bethink.core.typed_words import typed_part
from bethink.rules.topics import Topic

# A prompt that states a lasting rule nearly always holds one of these.
STANDING_HINTS = (
    "always",
    "never",
    "from now on",
    "going forward",
    "in future",
    "in the future",
    "remember",
    "i prefer",
    "unless i",
)

_LONGEST_RULE = 300
_MOST_STEMS = 6  # A longer request describes one task.


class Force(IntEnum):
    COMPLAINT = 0  # "the build is failing", "did you run the tests?"
    REQUEST = 1  # "update the changelog"
    RIDER = 2  # one that comes with another: "add the flag, and update the changelog"
    CORRECTION = 3  # "no, use pnpm"
    STANDING = 4  # "always use pnpm"


class Request(NamedTuple):
    words: str  # without "okay, can you"
    sentence: str
    force: Force
    topic: Topic


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text.replace("'", "['’]?"), re.IGNORECASE)


_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)\s+|\.{2,}\s*|\s*\n\s*")
_CLAUSE_END = _pattern(r"[,;:] | [-–—]+ | (?=(?:and|but|then) )")
_QUOTED = re.compile(r"\"[^\"]*\"|“[^”]*”|`[^`]*`|(?<!\w)'[^']*'(?!\w)")
_FILLER = (
    r"[-*•] |\d+[.)] |/[\w:-]+ |(?:ok(?:ay)?|yes|yeah|yep|no|nope|oh|hey|so|and|but|also|then|now|just|maybe|please|pls"
    r"|btw|sorry|again|actually|thanks|great|important|note|rule|one more thing)\b[,:!]? |(?:that's )?wrong[,:!] "
)
_ASKING = (
    r"(?:can|could|would|will) (?:you|we) |let's |i(?:'d| would)? (?:want|like|need) you to "
    r"|i (?:(?:told|asked) you|said),? (?:to )?|how many times do i have to (?:tell you|say it),? (?:to )?"
    r"|it(?:'s| is) important (?:to|that you) |keep in mind(?: that|:|,) "
    r"|(?:you|we) (?:should|must|need to|have to) |(?:make|be) sure (?:to |you |that )?|(?:remember|don't forget) to "
    r"|you (?:forgot|(?:always|keep) forget(?:ting)?) to "
)
_OPENING = _pattern(rf"(?:{_FILLER}|{_ASKING})*+")
_POLITE = _pattern(r"\b(?:can|could|would|will) (?:you|we) ")
_ASKS = _pattern(rf"{_ASKING}|please ")
_QUESTION = _pattern(
    r"(?:what|why|how|where|which|who|is|are|was|does|did|should|would|isn't|(?:do|don't|when do) (?:you|we|i)"
    r"|i wonder)\b"
)
# An order starts with a bare verb. Verbs are too many to list, so this lists what else a clause starts with.
_NO_ORDER = _pattern(
    r"(?:i|you|we|he|she|it|they|there|here|this|that|the|a|an|my|our|your|their|some|any|all|each|every\w*|one|no\w*"
    r"|if|when\w*|while|before|after|once|until|since|because|as|like|in|on|at|of|for|from|to|with\w*|by|about|or"
    r"|what|why|how|where|which|who|is|are|was|been|can|could|will|would|should|might|had|got|thanks?|mind|again"
    r"|good|great|nice|glad|happy|seen|heard|thought|knew|too|so|up|full|fun|saw|\w{2,}[^\Wp]ly|\w{3,}(?<!e)(?<!emb)ed|\w{3,}ing|\w+[^\Wsu]s)\b|[^a-z]"
    r"|\S+(?: \S+)? (?:is|are|was|were|has|isn't|doesn't|seems?|looks|works|fails)\b"
)
# With no "please" or "always" to show that a clause is an order, its verb has to.
_VERB = _pattern(
    r"(?:add|address|answer|ask|avoid|be|build|bump|call|check|clean|commit|compile|create|delete|deploy|do|don't|document"
    r"|explain|fix|follow|format|give|include|install|keep|leave|let|lint|make|mention|move|name|open|prefer|pull|push"
    r"|put|read|rebase|regenerate|remove|reply|respond|review|run|sign|skip|sort|split|squash|start|stay|stick|stop"
    r"|test|update|use|verify|wait|work|wrap|write) +\S|\w+ (?:please|pls)\W*$"
)
_LOOKS = _pattern(r"(?:(?:take|have) a look|look|see|show|tell|say|think|help|let me know|explain (?!.*\bin\b))\b")
_ALWAYS = _pattern(r"(?:always|never(?: ever| again)?|only(?= ever )|do(?:n't| not) ever|not ever),? ")
_EMPHASIS = _pattern(r", (?:always|ever|every (?:single )?time|no exceptions)[.!]*$")
_UNLESS_ASKED = _pattern(
    r"(?:do(?:n't| not) .+ (?:unless|without)|only .+ (?:when|if|after)) "
    r"(?:i (?:explicitly )?(?:ask|say|tell|approve)|ask|my )"
)
_OUR_HABIT = _pattern(r"we (?:always|never|only ever) (?!get|have|see|end|run into|hit|need|did|ran|made)")
_HERE = r"(?:this|our) (?:repo|repository|project|codebase|team)"
_OUR_CHOICE = _pattern(
    rf"we (?:do(?:n't| not) use \w|use .+\b(?:not|never|instead of) |use \S+ (?:here|in {_HERE}))"
    rf"|in {_HERE},? we (?:only )?use |{_HERE} uses .+\b(?:not|instead of) |our (?:convention|policy|rule) is "
)
_PREFERENCE = _pattern(r"i (?:(?:always|generally|usually|really) )?prefer (?!the )|i (?:always|never) want ")
_WISH = _pattern(r"i(?:'d| would) rather you |i do(?:n't| not) want any |prefer .+ over |no more \w|avoid using ")
# "The dialog should always close" describes a feature.
_MUST_ALWAYS = _pattern(
    r"(?!the (?!\w+s\b|code\b|changelog\b)|it )(?:\S+ ){1,5}(?:should|must) (?:always|never) (?!happen|have \w+ed)"
    r"|(?:every|each|all) (?:\S+ ){1,3}must |(?:all|every) new \w+ (?:should|needs?) "
    r"|(?:commit messages|commits|pr titles|prs|branch names) (?:should|must) "
)
_FROM_NOW_ON = _pattern(
    r"\b(?:from now on|from here on(?: out)?|going forward|in (?:the )?future|at all times"
    r"|as a (?:general )?rule|next time(?! (?:the|a|it) )|^by default(?=,? use )"
    r"|in (?:all|every) (?:future )?(?:sessions?|projects?))\b,? ?"
)
_DECLARES = _pattern(r"(?:(?:a )?(?:new|general|standing) )?rule: ")
_DECREE = _pattern(r"\bfrom now on\b|^going forward\b")
_BAN = _pattern(r"(?:never, )?under (?:no|any) circumstances?\b")
_OWN_PLAN = _pattern(r"i(?:'ll| will|'m| am)\b")
_EACH_TIME = _pattern(
    r"\b(?:(?:whenever|(?:every|each|any) time) (?:you|we)|(?:before|after) (?:each|every|any)"
    r"|for (?:each|every) (?:pr|commit|release))\b"
)
_SYMPTOM = _pattern(r"\b(?:i (?:get|see)|it \w+s)\b")
_SETTING = _pattern(r"(?:in|for|on|when\w*|before|after|every time|each time|any time|if)\b")
_IN_ORDER = _pattern(r"(?:before|after) (?!th)")
_FORBIDS = _pattern(
    r"(?:we |i )?(?:never|not|do(?:n't| not)|avoid|(?:stop|quit)(?= \w+ing)|under no circumstances)\b,? ?"
)
_NONE_OF = _pattern(r"no (?!use |we |-)")  # "no emojis", but not "no, use pnpm"
_CONTRAST = _pattern(r",? (?:and |but )?(?:not|never|instead of|rather than|over) ")
_REASON = _pattern(r" (?:because|since|so that|otherwise|as it)\b| \(|, it\b| [-–—]+ ")
_OBJECTS = _pattern(r"(?:no|nope|(?:that's )?wrong)(?:[,.!:]| -| (?=use |we ))")
_SAID_BEFORE = _pattern(r"\b(?:told you|tell you|asked you|i said|(?:always|keep) forget)")
_CHOOSES = _pattern(r"use |.+, not ")
_REJECTS = _pattern(
    r"do(?:n't| not) (?:use|add|write|put|make|mock|commit|push|force|skip|include|create) \w"
    r"|(?:stop|quit) \w+ing \w|use .+\b(?:not|instead of) "
)
_FOR_ONCE = _pattern(
    r"\b(?:for now|right now|this (?:time|once)|today|tonight|yet|for the moment"
    r"|(?:in|for|on) this (?:one|case|pr|branch|commit|task|session|file|function|test))\b"
)
_AT_HAND = _pattern(r"\b(?:other|option|here|anything|(?:make|write) (?:any )?(?:changes|code)\b(?! \w)|\d{2,})\b")
# What follows these was written for a model or by one.
_NOT_TYPED = _pattern(
    r"^you are an? |\b(?:following|this|the) (?:plan|spec|guide)[^:\n.]{0,40}:\s|^here(?: is|'s) the [^\n]{1,80}\n"
)
_TAG = _pattern(r"(?:, (?:ok(?:ay)?|got it|understood)\?)|\*\*(?=\w)|(?<=[\w:])\*\*")
_POINTS = _pattern(r"\b(?:this(?! (?:repo|project|codebase))|that|these|those|(?<!keep )it|them|there|worry|bother)\b")
_FAILING = _pattern(r"(\w+) (?:is|are|keeps?) (?:still )?(?:failing|broken|red)\b")
_REMINDS = _pattern(r"(?:did you(?: forget to)?|why didn't you) (\w+(?: \w+){1,3})\??$")
_LAST_ADDRESS = re.compile(r"(?: (?:on|in|at|for))? \S+://\S+$")
_PARTICULAR = re.compile(r'://|"|(?<![\w.])\d{2,}(?![\w.])')  # an address, a wording or an issue's number


@lru_cache(8192)
def requests_in(prompt: str) -> tuple[Request, ...]:
    kept = [words for words in to_remember(prompt) if len(words) <= _LONGEST_RULE]
    found = [Request(words, words, Force.STANDING, topic_of(words)) for words in kept]
    for sentence in _SENTENCE_END.split(_TAG.sub("", _NOT_TYPED.split(typed_part(prompt))[0])):
        if len(sentence) <= _LONGEST_RULE and not any(words in sentence or sentence in words for words in kept):
            found += _requests_of(sentence)
    return tuple(each for each in found if each.topic.stems)


def points_at_something(words: str) -> bool:
    """As "fix it" does."""
    return bool(_POINTS.search(words))


def topic_of(rule: str) -> Topic:
    """What a sentence asks for, without its reasons and without what it rejects in favour of that."""
    if banned_thing := _NONE_OF.match(rule):
        return Topic.of(_CLAUSE_END.split(rule[banned_thing.end() :])[0], forbids=True)
    clauses = [_bare(clause) for _, clause in _clauses(_FROM_NOW_ON.sub("", _REASON.split(rule)[0]))]
    banned = [bool(_FORBIDS.match(clause)) for clause in clauses]
    wanted = [clause for clause, is_banned in zip(clauses, banned, strict=True) if not is_banned]
    if any(banned) and not any(map(_is_order, wanted)):
        return Topic.of(" ".join(clauses), forbids=True)
    words = " ".join(wanted)
    if re.search(r"\b(?:should|must) n(?:ever|ot)\b", words, re.IGNORECASE):
        return Topic.of(words, forbids=True)
    return Topic.of(_CONTRAST.split(words)[0])


def topics_in(entry: str) -> Iterator[Topic]:
    """Of an entry in identity, which may hold several rules."""
    for sentence in _SENTENCE_END.split(entry):
        yield topic_of(sentence)
        yield from (topic_of(clause) for _, clause in _clauses(sentence))


def _requests_of(sentence: str) -> Iterator[Request]:
    plain = _QUOTED.sub(lambda quoted: "_" * len(quoted[0]), sentence)
    if _FOR_ONCE.search(plain):
        return
    if failing := _FAILING.search(plain):
        yield Request(failing[0], sentence, Force.COMPLAINT, Topic.of(failing[0]))
    if reminder := _REMINDS.match(_bare(plain)):
        yield Request(reminder[1], sentence, Force.COMPLAINT, topic_of(reminder[1]))
    if _QUESTION.match(_bare(plain)) or ("?" in plain and not _POLITE.search(plain)):
        return
    if lasting := _lasting(plain):
        words = _tidied(sentence[lasting[0] :])
        yield Request(words, sentence, lasting[1], topic_of(words))
        plain = plain[: lasting[0]]
    follows, setting = False, None
    for start, clause in _clauses(plain):
        if _is_order(bare := _bare(clause)) and (_VERB.match(bare) or _ASKS.search(clause.removesuffix(bare))):
            begins = start + _after_fillers(clause) if setting is None else setting
            words = _tidied(_LAST_ADDRESS.sub("", sentence[begins : start + len(clause)]))
            topic = topic_of(words)
            if len(topic.stems) <= _MOST_STEMS and (
                topic.says_how or not (_LOOKS.match(bare) or _PARTICULAR.search(words))
            ):
                yield Request(words, sentence, Force.RIDER if follows else Force.REQUEST, topic)
            follows = True
        setting = start + _after_fillers(clause) if _IN_ORDER.match(bare) else None


def _lasting(sentence: str) -> tuple[int, Force] | None:
    """Where a standing instruction or a correction starts."""
    bare = _bare(sentence)
    start = _after_fillers(sentence)
    clauses = [(at, _bare(clause), clause) for at, clause in _clauses(sentence)]
    if declared := _DECLARES.match(sentence):
        return declared.end(), Force.STANDING
    habit = _OUR_HABIT.match(bare)
    if (habit and _is_order(bare[habit.end() :])) or _MUST_ALWAYS.match(sentence, start):
        return start, Force.STANDING
    if _PREFERENCE.match(bare) and not (_POINTS.search(bare) or _AT_HAND.search(bare)):
        return start, Force.STANDING
    is_stressed = _EMPHASIS.search(sentence) and (_VERB.match(bare) or sentence.lower().startswith("no "))
    if is_stressed or _UNLESS_ASKED.match(bare) or _BAN.match(bare):
        return 0 if sentence.lower().startswith("no ") else start, Force.STANDING
    if _WISH.match(sentence) and not (_POINTS.search(sentence) or _AT_HAND.search(sentence)):
        return 0, Force.CORRECTION
    if _FROM_NOW_ON.search(sentence) or _EACH_TIME.match(bare):
        rest = [_bare(clause) for _, clause in _clauses(_FROM_NOW_ON.sub("", sentence))]
        runs_on = _EACH_TIME.match(bare) and "," not in bare and _VERB.search(bare) and not _SYMPTOM.search(bare)
        if (_DECREE.search(sentence) and not _OWN_PLAN.match(rest[0])) or any(map(_is_order, rest)) or runs_on:
            return start, Force.STANDING
    for index, (at, words, clause) in enumerate(clauses):
        if (_ALWAYS.match(words) or _EACH_TIME.search(words)) and _is_order(words):
            has_setting = index and _SETTING.match(clauses[index - 1][1])
            return (clauses[index - 1][0] if has_setting else at + _after_fillers(clause)), Force.STANDING
    return (start, Force.CORRECTION) if _corrects(sentence) else None


def _corrects(sentence: str) -> bool:
    """Whether it rejects a way of working in general, and not one thing in the task at hand."""
    bare = _bare(sentence)
    opening = sentence.removesuffix(bare)
    if _OBJECTS.match(sentence) and bare.lower().startswith("we use "):
        return True
    if points_at_something(_REASON.split(bare)[0]) or not (_is_order(bare) or _OUR_CHOICE.match(bare)):
        return False
    if _SAID_BEFORE.search(opening) or _OUR_CHOICE.match(bare):
        return True
    if _AT_HAND.search(bare):
        return False
    if bare.lower().startswith("not "):  # "we should not …"
        return bool(_ASKS.search(opening))
    if _OBJECTS.match(sentence):
        return bool(_FORBIDS.match(bare) or _CHOOSES.match(bare))
    return bool(_REJECTS.match(bare)) and not re.search(r"\bthe\b(?! (?:commit|pr|code)\b)", bare, re.IGNORECASE)


def _clauses(sentence: str) -> Iterator[tuple[int, str]]:
    start = 0
    for end in _CLAUSE_END.finditer(sentence):
        yield start, sentence[start : end.start()]
        start = end.end()
    yield start, sentence[start:]


def _bare(clause: str) -> str:
    opening = _OPENING.match(clause)
    return clause[opening.end() if opening else 0 :]


def _after_fillers(clause: str) -> int:
    """The "we should" stays where the rest would not stand alone."""
    bare = _bare(clause)
    start = len(clause) - len(bare)
    asking = _ASKS.search(clause, 0, start)
    return asking.start() if asking and bare.lower().startswith("not ") else start


def _is_order(bare: str) -> bool:
    adverb = _ALWAYS.match(bare) or (
        not bare.lower().startswith(("stop", "quit", "avoid", "we ", "i ")) and _FORBIDS.match(bare)
    )
    rest = bare[adverb.end() :] if adverb else bare
    return bool(rest) and not _NO_ORDER.match(rest)


def _tidied(words: str) -> str:
    return re.sub(r"(?:,? please)?[\s?!,:;]*$", "", " ".join(words.split()))
