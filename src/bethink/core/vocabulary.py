"""Words that say little of a subject. They are English, with a little Chinese; other languages do without."""

# ruff: noqa: SIM905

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
    suggest recommend propose explain remember remind show wait hold happen understand
    again now just also too very really still so more most much many all both each other another same only even ever
    up down out off over back here ahead next first last one two thing something anything everything way time day new
    kind sort lot bit little than because while after before don didn doesn isn
    好 好的 可以 继续 谢谢 请 这 这个 那 那个 一下 不 和 也 就 都 要 说"""
)
EVERYDAY = frozenset(EVERYDAY_WORDS.split())

# The routine of any software project. A request of these words alone names no subject.
CHORE_WORDS = """commit push pull merge rebase squash amend stage staged branch main master pr request open create git
    run rerun test lint linter build compile check format fix change changes update add revert undo review summary
    current latest state error errors code message meaningful everything"""
