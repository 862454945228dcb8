import dataclasses
import itertools
import pickle
import random

import pytest

from bethink.core.errors import BethinkError, LimitError
from bethink.lexical import (
    BooleanClause,
    BooleanQuery,
    MatchNoneQuery,
    Occur,
    PhraseQuery,
    PrefixQuery,
    Query,
    QuerySyntaxError,
    TermQuery,
    TokenKind,
    TooManyTermsError,
    lex,
    parse_query,
)
from support.keyword import SCHEMA, boolean, ids

X, Y, Z = (TermQuery("body", term) for term in "xyz")


def parse(text, **options):
    return parse_query(text, SCHEMA, "body", **options)


def test_tokens_have_kind_text_and_offset():
    tokens = lex(r'title:kaf* aNd -(e-mail or "a \"b\" \\ \c") NOT android - x')
    assert [(token.kind.name, token.text, token.start) for token in tokens] == [
        ("WORD", "title", 0),
        ("COLON", ":", 5),
        ("PREFIX", "kaf", 6),
        ("AND", "aNd", 11),
        ("MINUS", "-", 15),
        ("LPAREN", "(", 16),
        ("WORD", "e-mail", 17),
        ("OR", "or", 24),
        ("PHRASE", 'a "b" \\ \\c', 27),
        ("RPAREN", ")", 42),
        ("NOT", "NOT", 44),
        ("WORD", "android", 48),
        ("WORD", "-", 56),
        ("WORD", "x", 58),
        ("EOF", "", 59),
    ]
    assert lex("")[0].kind is TokenKind.EOF


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x y OR z", boolean(should=[X, Y, Z])),
        ("x OR y AND z", boolean(should=[X, boolean(must=[Y, Z])])),
        ("x y and z", boolean(should=[X, boolean(must=[Y, Z])])),
        ("(x y) AND z", boolean(must=[boolean(should=[X, Y]), Z])),
        ("x AND NOT y", boolean(must=[X], must_not=[Y])),
        ("x y -z", boolean(should=[X, Y], must_not=[Z])),
        ("x AND (-y -z)", boolean(must=[X], must_not=[Y, Z])),
        ("x NOT (y AND z)", boolean(should=[X], must_not=[boolean(must=[Y, Z])])),
        ("NOT -x", X),
        ("the AND x AND ???", X),
        ("x -the", X),
        ("title:x y", boolean(should=[TermQuery("title", "x"), Y])),
        ("title:(x body:y)", boolean(should=[TermQuery("title", "x"), Y])),
        ('title:"and"', TermQuery("title", "and")),
        ("title:KAF*", PrefixQuery("title", "kaf")),
        ('id:"A b:c" id:Mixed*', boolean(should=[TermQuery("id", "A b:c"), PrefixQuery("id", "Mixed")])),
        ("x-y", PhraseQuery("body", ["x", "y"])),
        ('"the x of the y"', PhraseQuery("body", ["x", "y"], positions=[0, 3])),
        ('title:"distributed the system"', PhraseQuery("title", ("distributed", "system"), positions=(0, 2))),
    ],
)
def test_a_query_parses_to_its_tree(text, expected):
    assert parse(text) == expected


def test_not_binds_tighter_than_and_and_and_tighter_than_or(reader_of):
    reader = reader_of(x="x", xz="x z", y="y", yz="y z")
    assert set(ids(reader, "x OR y AND NOT z")) == {"x", "xz", "y"}


@pytest.mark.parametrize(
    ("text", "offset", "cause"),
    [
        (r'x "y \"', 2, "no closing quote"),
        ("*", 0, "may only end"),
        ("ka*ka", 2, "may only end"),
        ("x *y", 2, "may only end"),
        ("x**", 1, "may only end"),
        ('"x y"*', 5, "may only end"),
        ("x AND", 5, "end of the query"),
        ("OR x", 0, "found 'OR'"),
        ("(x", 2, r"expected \)"),
        ("x)", 1, "closes nothing"),
        ("()", 1, "expected a word"),
        ("title:", 6, "expected a word"),
        ("x colour:red", 2, "unknown field 'colour'"),
        ("note:x", 0, "not indexed"),
        ("row:1", 0, "not indexed"),
        ("the ???", 0, "no searchable term"),
        ("", 0, "expected a word"),
    ],
)
def test_a_syntax_error_names_its_cause_and_place(text, offset, cause):
    with pytest.raises(QuerySyntaxError, match=cause) as caught:
        parse(text)
    assert (caught.value.offset, caught.value.source) == (offset, text)


def test_a_syntax_error_prints_a_caret_and_no_control_character():
    error = pickle.loads(pickle.dumps(QuerySyntaxError("bad", 4, '数\x1b\nx"y')))
    assert str(error).splitlines() == ["bad at offset 4", '数  x"y', "     ^"]
    assert isinstance(error, ValueError)


def test_nesting_is_limited():
    assert parse("(" * 64 + "x" + ")" * 64) == X
    for text in ("(" * 65 + "x" + ")" * 65, "NOT " * 5000 + "x"):
        with pytest.raises(QuerySyntaxError, match="nesting limit of 64"):
            parse(text)
    with pytest.raises(QuerySyntaxError, match="nesting"):
        parse("(" * 5000, max_depth=10_000)


def test_a_tree_too_deep_for_the_kernel_is_refused(reader_of):
    reader, query = reader_of(x="x"), X
    for _ in range(256):
        query = boolean(must=[query], should=[Y])
    assert reader.search(query).total_hits == 1
    with pytest.raises(LimitError, match="256"):
        reader.search(boolean(must=[query]))


def test_a_bare_term_matches_in_any_default_field():
    assert parse_query("x AND the", SCHEMA, ["title", "body"]) == boolean(should=[TermQuery("title", "x"), X])
    with pytest.raises(QuerySyntaxError, match="not indexed"):
        parse_query("x", SCHEMA, "note")


def test_negations_alone_match_nothing(reader_of):
    reader = reader_of(x="x", y="y")
    assert [ids(reader, text) for text in ("NOT x", "-x -z", "(NOT x) AND NOT z")] == [[], [], []]


def test_any_string_gives_hits_or_a_syntax_error_and_plain_words_need_no_tree(reader_of):
    reader = reader_of(a="x y the replicas", b="retryBudget y 3.1 数据库", c="android or x2")
    pieces = [
        *'   xy()":-*\\.\u00ad\u0301',
        " and ",
        "Or",
        "NOT ",
        "title:",
        "the",
        "Replicas",
        "retryBudget",
        "数据",
        "2",
    ]
    rng, answered = random.Random(3), 0
    for _ in range(5000):
        text = "".join(rng.choices(pieces, k=rng.randrange(7)))
        try:
            expected = reader.search(parse(text), highlight_fields=["body"])
        except QuerySyntaxError:
            with pytest.raises(QuerySyntaxError):
                reader.search_text(text, "body")
            continue
        found = reader.search_text(text, "body")
        assert [(hit.doc, hit.score) for hit in found.hits] == [(hit.doc, hit.score) for hit in expected.hits], text
        answered += bool(found.hits)
    assert answered > 200


@pytest.mark.parametrize(("form", "joint"), [('"{}"', " "), ("{}", " AND ")])
def test_simple_phrases_and_conjunctions_mean_what_the_parser_makes_of_them(reader_of, form, joint):
    reader = reader_of(a="x y the replicas", b="retryBudget y x x", c="y replica or x2 x")
    words = ["x", "y", "the", "Replicas", "x2", "retryBudget", "x y", "", "or", '"', "z" * 300]
    answered = 0
    for chosen in [*itertools.product(words, repeat=2), *itertools.product(words, repeat=3)]:
        text = form.format(joint.join(chosen))
        try:
            expected = reader.search(parse(text))
        except QuerySyntaxError:
            with pytest.raises(QuerySyntaxError):
                reader.search_text(text, "body")
        else:
            assert reader.search_text(text, "body") == expected, text
            answered += bool(expected.hits)
    assert answered > 50


def test_the_tree_is_closed_and_immutable():
    with pytest.raises(TypeError, match="closed"):
        type("FuzzyQuery", (Query,), {})
    with pytest.raises(dataclasses.FrozenInstanceError):
        X.term = "y"
    clauses = [BooleanClause(Occur.MUST, X)]
    query = BooleanQuery(clauses)
    clauses.clear()
    assert {query} == {boolean(must=[X])}


@pytest.mark.parametrize(
    "make",
    [
        lambda: TermQuery("body", ""),
        lambda: PrefixQuery("body", ""),
        lambda: PhraseQuery("body", []),
        lambda: PhraseQuery("body", "xy"),
        lambda: PhraseQuery("body", ["x", "y"], positions=[0]),
        lambda: PhraseQuery("body", ["x", "y"], positions=[1, 1]),
        lambda: PhraseQuery("body", ["x", "y"], positions=[-1, 1]),
        lambda: BooleanClause("MUST", X),
        lambda: BooleanQuery([X]),
    ],
)
def test_a_malformed_node_is_refused(make):
    with pytest.raises(BethinkError):
        make()


def test_positive_terms_leave_out_negations():
    query = parse('title:x "y z" y -(w AND NOT v)')
    assert query.positive_terms() == (("title", "x"), ("body", "y"), ("body", "z"))


def test_prefixes_expand_in_sorted_order_across_segments_and_inside_booleans(reader_of):
    reader_of(a="xc xa y")
    reader = reader_of(b="xb xa xa_y")
    expansion = boolean(should=[TermQuery("body", term) for term in ("xa", "xb", "xc")])
    assert reader.rewrite(parse("y AND NOT x*")) == boolean(must=[Y], must_not=[expansion])
    assert reader.rewrite(parse("q*")) == MatchNoneQuery()


def test_one_term_too_many_is_an_error_and_never_a_truncation(reader_of):
    reader = reader_of(a=" ".join(f"w{i}" for i in range(1025)))
    assert len(reader.rewrite(parse("w*"), max_terms=1025).clauses) == 1025
    with pytest.raises(TooManyTermsError) as caught:
        reader.search_text("w*", "body")
    assert caught.value.limit == 1024


def test_every_prefix_of_a_word_finds_it_under_stemming(reader_of):
    words = ["replication", "running", "happily", "dying", "Généralisations"]
    reader = reader_of(other="run replica", **{word: word for word in words})
    for word in words:
        assert all(word in ids(reader, f"{word[:end]}*") for end in range(1, len(word) + 1))
    assert ids(reader, "replicat*") == ["replication"]


def test_a_prefix_ignores_the_words_of_deleted_documents(reader_of):
    reader = reader_of(gone="running runway", kept="run").without([True, False])
    assert ids(reader, "runn*") == []
    assert reader.rewrite(parse("ru*"), max_terms=1) == TermQuery("body", "run")


def test_a_prefix_may_end_an_identifier_or_a_hyphenated_word(reader_of):
    reader = reader_of(ticket="see OPS-0417", prose="a well-known fact", other="ops 99 well")
    assert (ids(reader, "OPS-04*"), ids(reader, "well-kno*")) == (["ticket"], ["prose"])
