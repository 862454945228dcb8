import pytest

from support.documents import chunks, read, text_of

PAGE = """\
<!DOCTYPE html><html><head><title>Fish &amp; chips</title>
<meta property="article:published_time" content="2024-03-05T10:00:00Z">
<style>p { color: red }</style><script>if (a < b) document.write("<p>hidden</p>")</script></head>
<body><!-- a comment --><![if !supportLists]><![ nonsense ]>
<h1>Menu<a href="#menu">¶</a></h1>
<p>Caf&eacute; <b>o</b>pens
   at&nbsp;nine &lt;sharp&gt;. R&D</p>
<h2>Prices</h2>
<table><tr><td><p>Cod</p><td>5 &#8364;</tr></table>
<pre>a  b
  c</pre><img src="x.png" alt="A plate"><template><p>unused</p></template>
"""


def test_a_page_gives_what_a_browser_shows():
    assert [(chunk.text, chunk.headings, chunk.location.lines) for chunk in chunks("a.html", PAGE)] == [
        ("Fish & chips", (), (1, 1)),
        ("Menu\n\nCafé opens at nine <sharp>. R&D", ("Menu",), (5, 7)),
        ("Prices\n\nCod | 5 €\n\na  b\n  c\n\nA plate", ("Menu", "Prices"), (8, 11)),
    ]
    document = read("a.html", PAGE)
    assert (document.title, document.date.day) == ("Fish & chips", 5)


def test_a_part_of_a_paragraph_has_its_own_bytes():
    sentences = [f"Sentence {number} is  about <i>caf&eacute;s</i> in Köln." for number in range(30)]
    data = ("<p>" + "\r\n".join(sentences)).encode()
    found = chunks("a.html", data, size=40)
    assert len(found) > 5
    for chunk in found:
        assert text_of("a.html", data[slice(*chunk.location.bytes)]) == chunk.text


@pytest.mark.parametrize(
    ("label", "encoding", "text"),
    [
        ("koi8-r", "koi8_r", "да"),
        ("Shift_JIS", "cp932", "①日本"),
        ("ISO-8859-1", "cp1252", "“é”"),
        ("iso-2022-jp", "iso2022_jp", "日本"),
        ("iso-8859-1", "utf-8", "é is UTF-8 after all"),
        ("utf-16", "cp1252", "é"),
        ("rot13", "cp1252", "é"),
        ("cp037", "cp1252", "é"),
    ],
)
def test_the_declared_charset_is_honoured_unless_it_cannot_be_true(label, encoding, text):
    page = f'<meta http-equiv="Content-Type" content="text/html; charset={label}"><p>{text}</p>'
    assert text_of("a.html", page.encode(encoding)) == text


def test_entities_that_a_page_declares_are_not_expanded(tmp_path):
    (tmp_path / "secret").write_text("hunter2")
    page = f'<!DOCTYPE x [<!ENTITY e SYSTEM "{(tmp_path / "secret").as_uri()}">]><p>a &e; b</p>'
    assert text_of("a.xhtml", page).endswith("a &e; b")
