"""The word lists that ranking uses. They are English, with a little Chinese; other languages do without."""

# ruff: noqa: SIM905
import re

# They shape a question and say nothing of its subject. Passages seldom hold them, so BM25 would take them for rare.
FUNCTION_WORDS = frozenset(
    """what when where which who whom whose why how do does did done has have had having been being am were would could
    should can may might must shall i me my we us our you your he him his she her hers its them from about any some
    s t d ll m re ve the a an and are as at be but by for if in into is it of on or that their there these they this
    those to was will with
    什么 什么样 哪 哪些 哪个 哪里 哪儿 哪一 谁 怎么 怎样 怎么样 如何 为什么
    为何 多少 几 吗 呢 吧 的 了 是 有 在 我 你 我们""".split()
)

# Common in any talk, however rare in a workspace that is small or holds only papers.
EVERYDAY_WORDS = " ".join(FUNCTION_WORDS) + (
    """ yes yeah yep ok okay sure please thanks thank hi hello hey sorry great good nice fine cool perfect right well
    go going went get got make made take took give let put keep try use need want like know think thought see look say
    said tell told ask come came work help start stop continue proceed sound seem mean talk discuss mention decide
    suggest recommend propose explain remember remind
    again now just also too very really still so more most much many all both each other another same only even ever
    up down out off over back here ahead next first last one two thing something anything everything way time day new
    kind sort lot bit little than because while after before don didn doesn isn
    好 好的 可以 继续 谢谢 请 这 这个 那 那个 一下 不 和 也 就 都 要 说"""
)

QUESTION_MARK = re.compile("[?？؟]")
IS_A_QUESTION = re.compile(r"[?？؟]|\A\s*(?:what|when|where|which|who|why|how)\b", re.IGNORECASE)
ASKS_WHEN = re.compile(
    r"\bwhen\b(?= (?:did|do|does|was|were|is|are|will|has|have)\b)|\bhow long\b|什么时候", re.IGNORECASE
)
TELLS_WHEN = re.compile(
    r"\b(?:\w*days?|tomorrow|tonight|ago|last|next|recently|since|week(?:s|end)?|months?|years?|(?:19|20)\d\d)\b"
    r"|[今昨明前][天年]|[上下][周个]|\d[年月日号]",
    re.IGNORECASE,
)

# "What did you suggest", "the user said". The one who asks is taken to be the owner.
ASKS_WHAT_WAS_SAID = re.compile(
    r"\b(?:(?P<owner>i|the owner|the user)|(?P<assistant>you|the assistant)) "
    r"(?:say|said|tell|told|mention|ask|suggest|recommend|propose|explain)",
    re.IGNORECASE,
)
