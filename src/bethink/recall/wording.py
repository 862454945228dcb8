"""The turns of phrase that ranking knows. They are English, with a little Chinese; other languages do without."""

import re

QUESTION_MARK = re.compile("[?？؟]")
IS_A_QUESTION = re.compile(r"[?？؟]|\A\s*(?:what|when|where|which|who|why|how)\b", re.IGNORECASE)
ASKS_FOR_A_FACT = re.compile(r"\b(?:what|when|where|which|who|why|how)\b|什么|怎么|哪", re.IGNORECASE)
LOOKS_BACK = re.compile(r"\b(?:again|before|earlier|previous|last time|we (?:did|had)|I thought|remember)\b", re.I)
ASKS_WHEN = re.compile(
    r"\bwhen\b(?= (?:did|do|does|was|were|is|are|will|has|have)\b)|\bhow long\b|什么时候", re.IGNORECASE
)
TELLS_WHEN = re.compile(
    r"\b(?:\w*days?|tomorrow|tonight|ago|last|next|recently|since|week(?:s|end)?|months?|years?|(?:19|20)\d\d)\b"
    r"|[今昨明前][天年]|[上下][周个]|\d[年月日号]",
    re.IGNORECASE,
)

# "What did you suggest", "the user said", "did I want". The one who asks is taken to be the owner.
_SAYS = "say|said|tell|told|mention|ask|suggest|recommend|propose|explain"
ASKS_WHAT_WAS_SAID = re.compile(
    rf"\b(?:(?P<owner>(?:i|the owner|the user) (?:{_SAYS}|like|prefer|decide|cho)|(?:did|have|had|was|am) i\b)"
    rf"|(?P<assistant>(?:you|the assistant) (?:{_SAYS})))",
    re.IGNORECASE,
)

# A reason lies in the past too. Any other question, and a look-up, is taken to be about the present.
ASKS_ABOUT_THE_PAST = re.compile(
    r"\b(?:didn?|wasn?|weren?|hadn?|why|used to|originally|initially|at first|previous(?:ly)?|former(?:ly)?|earlier"
    r"|back then|history|old)\b|\b(?:what|who|which \w+) (?:\w+ly )?\w\w+[^\We]ed\b|以前|原来|当时|为什么",
    re.IGNORECASE,
)
ASKS_FOR_NOW = re.compile(
    r"\b(?:now|current(?:ly)?|these days|today|still|latest|end(?:ed)? up)\b|现在|目前", re.IGNORECASE
)
TELLS_OF_A_CHANGE = re.compile(
    r"\b(?:no longer|any ?more|instead|used to|previously|"
    r"from now on|(?:we|i|is|are) now|now (?:we|i|uses?|runs?|is|are)"
    r"|(?:replac|renam|remov|mov|chang|migrat|deprecat|supersed|rais|reduc|increas|updat|upgrad)(?:e|es|ed|ing)"
    r"|(?:switch|revert|fold|lower|bump)(?:e?s|ed|ing)?|(?:drop|stop)(?:s|ped|ping)?)\b|改[为成用]|换[成了]|不再",
    re.IGNORECASE,
)
