import random
import subprocess
import sys

import pytest

from bethink.core.errors import BethinkError
from bethink.lexical import Index, Schema, TermQuery, TextField, Token, get_analyzer
from support.keyword import boolean, ids

UUID = "3f2b8c1e-9a4d-4e7b-8c21-0d5f6a7b8c9d"


def by_plain_words(reader, text):
    """The hits for all of a text's terms, with no query syntax."""
    query = boolean(should=[TermQuery("body", term) for term in get_analyzer("english").query_terms(text)])
    return [hit.stored_fields["id"] for hit in reader.search(query).hits]


def test_tokens_have_offsets_into_the_original_text_and_stop_words_leave_gaps(kernel):
    assert get_analyzer("standard").tokens("𝐁ig Straße: the Cafe\u0301's ﬁle") == [
        Token("big", 0, 0, 3),
        Token("strasse", 1, 4, 10),
        Token("cafe", 3, 16, 21),
        Token("file", 4, 24, 27),
    ]


def test_standard_keeps_single_letters_and_does_not_stem():
    assert get_analyzer("standard").terms("The vitamins A and I") == ["vitamins", "a", "and", "i"]


def test_english_stems_and_drops_33_stop_words():
    english = get_analyzer("english")
    assert english.terms("These replicas are not following it") == ["replica", "follow"]
    assert len(english.stop_words) == 33


@pytest.mark.parametrize(
    ("language", "words"),
    [
        ("french", "mangées manger"),
        ("german", "Häuser haus"),
        ("russian", "Красный красная"),
        ("spanish", "canción canciones"),
    ],
)
def test_other_snowball_languages_stem(language, words):
    first, second = get_analyzer(language).terms(words)
    assert first == second


def test_an_unknown_analyzer_is_refused_with_the_choices():
    with pytest.raises(BethinkError, match=r"unknown analyzer 'klingon'.*english"):
        TextField(analyzer="klingon")


@pytest.mark.parametrize(
    ("identifier", "context", "rival"),
    [
        ("OPS-0417", "{}", "ops 0417 ops 0417 OPS-0418"),
        ("OPS-0417", "https://tracker.example/browse/{}.", "ops 0417"),
        ("3.12.1", "{}", "3.1.12 12.1.3 3.12.10"),
        (UUID, "https://shop.example/orders/{}/items", UUID[:-1] + "e"),
        ("3.12.1", "python-v{}-final", "1.3.12"),
        ("src/app/main.py", "{}", "src/main/app.py"),
        ("src/app/main.py", "/home/me/{}:42", "src/app/main.js and app.py"),
        ("C++", "C/{}", "C C# C"),
        ("C#", "{},", "C C++ C"),
        ("__init__", "Pool.{}()", "init init"),
        ("retry_budget", "{}", "retry budget"),
        ("std::vector", "{}<int>", "vector std"),
        (UUID, "{}.json", UUID[:-1] + "e"),
    ],
)
def test_the_passage_with_the_exact_identifier_comes_first(reader_of, identifier, context, rival):
    holder = f"Yesterday somebody mentioned {context.format(identifier)} during our long meeting"
    reader = reader_of(
        rival=rival, holder=holder, **{f"filler{i}": "Nothing of note happened here today" for i in range(8)}
    )
    assert by_plain_words(reader, identifier)[0] == "holder"
    if ":" not in identifier:
        assert ids(reader, identifier)[0] == "holder"


def test_identifiers_are_found_by_their_parts(reader_of):
    reader = reader_of(camel="set retryBudget", snake="set retry_budget", acronym="an HTTPServer", other="a budget")
    assert set(ids(reader, "retry AND budget")) == {"camel", "snake"}
    assert ids(reader, "retryBudget") == ["camel", "snake"]
    assert ids(reader, "server") == ["acronym"]


def test_case_inside_a_word_changes_neither_phrases_nor_lengths(reader_of):
    reader = reader_of(mixed="GitHub Actions", lower="github actions", joined="github_actions", hyphen="github-actions")
    assert ids(reader, '"github actions"') == ids(reader, '"GitHub Actions"') == ["mixed", "lower", "joined", "hyphen"]
    assert reader.lengths("body", range(4)).tolist() == [2, 2, 2, 2]


def test_hyphenated_prose_weighs_no_more_than_its_words():
    english = get_analyzer("english")
    assert english.query_terms("well-known boundary-layer") == english.terms("well known boundary layer")


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("数据库", "我们的关系数据库系统很快"),
        ("操作系统", "这是分布式操作系统"),
        ("闫芃骁", "昨天闫芃骁来了"),
        ("検索", "全文検索を使います"),
        ("データ", "ﾃﾞｰﾀﾍﾞｰｽに保存する"),
        ("데이터베이스", "데이터베이스를 사용합니다"),
        ("집", "나는 집에 갑니다"),
        ("ฐานข้อมูล", "เราใช้ฐานข้อมูลใหม่"),
        ("مكتبة", "هذه مَكْتَبَةٌ كبيرة"),
        ("שלום", "שָׁלוֹם עולם"),
        ("किताब", "यह किताब अच्छी है"),
        ("cafe", "un CAFÉ noir"),
        ("Łódź", "lodz station"),
        ("hyphenation", "soft hyphen\u00adation"),
        ("🌱", "seedling 🌱🌞"),
    ],
)
def test_words_are_found_in_every_script(reader_of, query, text):
    reader = reader_of(other="天气很好 今日は晴れ 날씨가 좋다 สวัสดี طقس कातिब weather", holder=text)
    assert by_plain_words(reader, query) == ids(reader, query) == ["holder"]


def test_chinese_is_matched_by_words_not_by_neighbouring_characters(reader_of):
    reader = reader_of(services="产品和服务", kimono="她穿着和服", whole="数据库系统", apart="系统和数据库")
    assert ids(reader, "和服") == ["kimono"]
    assert ids(reader, '"数据库 系统"') == ["whole"]


def test_very_long_words_and_lone_surrogates_are_indexed_and_stored(reader_of, kernel):
    text = "x" * 5000 + " bad\udcffname\0end"
    reader = reader_of(odd=text)
    assert ids(reader, "x" * 5000) == ids(reader, "name") == ids(reader, "end") == ["odd"]
    assert reader.search_text("bad", "body").hits[0].stored_fields["body"] == text


def test_both_kernels_analyse_alike_and_write_the_same_bytes(compiled, use_twin, tmp_path):
    rng = random.Random(7)
    pieces = [
        *"aabBZs0179--..__/:+#'’ \n@é\u0301İ数据库のカ한ก\u0e31🌱\ud800𝐁",
        "__",
        "::",
        "++",
        "the",
        "ings",
        "Ab" * 40,
    ]
    texts = ["".join(rng.choices(pieces, k=rng.randrange(30))) for _ in range(4000)] + ["word " * 70_000 + "x.y" * 200]

    def analyse(folder):
        index = Index.create(folder, Schema(body=TextField(analyzer="english")))
        with index.writer() as writer:
            for text in texts:
                writer.add_document(body=text)
            writer.commit()
        return list(map(get_analyzer("standard").marked_tokens, texts[:-1])), next(folder.glob("*.seg")).read_bytes()

    tokens, segment = analyse(tmp_path / "compiled")
    use_twin()
    twin_tokens, twin_segment = analyse(tmp_path / "twin")
    for text, ours, theirs in zip(texts, tokens, twin_tokens, strict=False):
        assert ours == theirs, text
    assert segment == twin_segment


def test_the_environment_selects_the_twin_and_latin_text_loads_no_chinese_dictionary(monkeypatch):
    monkeypatch.setenv("BETHINK_KERNEL", "numpy")
    code = "import sys, bethink.lexical as x; x.get_analyzer('english').terms('é')\n"
    code += "print(x.kernel_name(), 'rjieba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["numpy", "False"]
