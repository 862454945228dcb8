"""What stands in a text besides its prose: encoded data, links, formulas and running heads."""

import base64
import random
import textwrap

import pytest

from support.documents import chunks, docx, pdf, run, text_of

DATA = base64.b64encode(random.Random(1).randbytes(1000)).decode()
WRAPPED = textwrap.fill(DATA, 76)


@pytest.mark.parametrize("name", ["a.md", "a.txt", "a.rst"])
@pytest.mark.parametrize(
    "image",
    [
        f"![Chart of tides](data:image/png;base64,{DATA})",
        f"![Chart of tides](data:image/png;name=a.png;base64,{WRAPPED})",
        f'<img src="data:image/jpeg;base64,{DATA}" alt="Chart of tides">',
        f"![Chart of tides][one]\n\n[one]: <data:image/png;base64,{DATA}>",
        f"# Chart of tides ![](data:image/gif;base64,{DATA[:60]})",
        f"![Chart of tides](data:image/svg+xml,%3Csvg%20{DATA})",
        f"Chart of tides\n{WRAPPED}",
    ],
    ids=range(7),
)
def test_encoded_data_is_in_no_passage_and_the_words_around_it_keep_their_places(name, image):
    text = f"# Harbour\n\n{image}\n\nSail at dawn."
    found = chunks(name, text)
    words = " ".join(chunk.text for chunk in found)
    assert "Chart of tides" in words
    assert len(words) < 80
    assert all(text[slice(*chunk.location.bytes)] == chunk.text for chunk in found)
    assert found[-1].text.endswith("Sail at dawn.")
    assert found[-1].location.lines[1] == text.count("\n") + 1


@pytest.mark.parametrize("fence", ["compressed-json\nN4Kg\n\nAkAR", 'json\n{"type": "excalidraw", "elements": []}'])
def test_a_drawing_gives_its_labels_without_its_data(fence):
    labels = "## Text Elements\nPump room ^a1"
    assert text_of("a.md", f"{labels}\n\n%% \n## Drawing \n```{fence}\n```\n%%") == labels


def test_code_and_hashes_in_other_notes_stay():
    text = '## Drawing\n```json\n{"pen": 1}\n```\nUse `data:image/png;base64,…`\n' + "\n".join(["0a" * 32] * 9)
    assert text_of("a.md", text) == text


ADDRESS = "https://chandler.example/rope"
FIELD = "".join(
    [
        f'<w:r><w:fldChar w:fldCharType="begin"/><w:instrText> HYPERLINK "{ADDRESS}" </w:instrText></w:r>',
        f'<w:r><w:fldChar w:fldCharType="separate"/></w:r>{run("here")}<w:r><w:fldChar w:fldCharType="end"/></w:r>',
    ]
)
LINKS = {
    "a.html": f'Buy <a href="{ADDRESS}">here</a> <a href="next.html">now</a>',
    "a.tex": f"Buy \\href{{{ADDRESS}}}{{here}} now",
    "a.docx": docx(
        f'<w:p>{run("Buy ")}<w:hyperlink r:id="link">{run("here")}</w:hyperlink>{run(" now")}</w:p>', link=ADDRESS
    ),
    "field.docx": docx(f"<w:p>{run('Buy ')}{FIELD}{run(' now')}</w:p>"),
    "a.pdf": pdf([(72, 700, "Buy here now")], link=("92 697 111 710", ADDRESS)),
}


@pytest.mark.parametrize("name", LINKS)
def test_the_address_of_a_link_follows_its_words(name):
    assert text_of(name, LINKS[name]) == f"Buy here ({ADDRESS}) now"


def test_an_address_is_not_said_twice_nor_made_part_of_a_heading():
    [chunk] = chunks("a.html", f'<h1><a href="{ADDRESS}">Rope</a></h1><a href="{ADDRESS}">chandler.example/rope</a>')
    assert (chunk.headings, chunk.text) == (("Rope",), f"Rope ({ADDRESS})\n\nchandler.example/rope")


def math(kind, **parts):
    inner = "".join(f"<m:{name}><m:r><m:t>{text}</m:t></m:r></m:{name}>" for name, text in parts.items())
    return f"<m:{kind}>{inner}</m:{kind}>"


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (math("f", num="a+b", den="speed"), "(a+b)/speed"),
        ("<m:r><m:t>1</m:t></m:r>" + math("f", num="1", den="2"), "1 1/2"),
        (math("sSup", e="2", sup="n-1") + math("sSub", e="x", sub="i"), "2^(n-1) x_i"),
        (math("rad", deg="", e="x+1"), "√(x+1)"),
        (math("rad", deg="3", e="27"), "(27)^(1/3)"),
        (math("nary", sub="0", sup="1", e="x") + math("d", e="y"), "∫_0^1 x(y)"),
    ],
)
def test_a_word_equation_keeps_its_form(formula, expected):
    assert text_of("a.docx", docx(f"<w:p><m:oMath>{formula}</m:oMath></w:p>")) == expected


def test_powers_and_roots_keep_their_form_in_other_markup():
    raised = '<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>{}</w:t></w:r>'.format
    body = f"<w:p>{run('10')}{raised('1')}{raised('2')}{run(' 1')}{raised('st')}</w:p>"
    assert text_of("a.docx", docx(body)) == text_of("a.html", "10<sup>12</sup> 1<sup>st</sup>") == "10^12 1st"
    fraction = "<math><mfrac><mi>a</mi> <mrow><mn>2</mn><msqrt><mi>b</mi></msqrt></mrow></mfrac></math>"
    assert text_of("a.html", fraction) == text_of("a.tex", r"$\frac{a}{2\sqrt{b}}$") == "a/(2√(b))"


BODIES = ["Rig the mast.", "Coil the lines.", "Scrub the deck and oil the oars.", "Bail.", "Reef.", "Moor."]


def test_running_heads_and_feet_are_kept_once():
    pages = [
        [(72, 760, "Club rules" if number % 2 else "Summer issue"), (72, 660, body), (72, 30, f"Page {number} of 6")]
        for number, body in enumerate(BODIES, 1)
    ]
    text = text_of("a.pdf", pdf(*pages))
    assert [text.count(each) for each in ("Club rules", "Summer issue", "Page", *BODIES)] == [1] * 9


def test_numbered_forms_and_repeats_in_the_body_are_no_running_heads():
    pages = [[(72, 760, f"Invoice {700 + n}"), (72, 500, "Paid."), (72, 486, body)] for n, body in enumerate(BODIES)]
    text = text_of("a.pdf", pdf(*pages))
    assert (text.count("Invoice"), text.count("Paid.")) == (6, 6)
