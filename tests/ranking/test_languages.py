import subprocess
import sys

import pytest

from bethink import Engine
from bethink.languages.identifying import Languages, languages_of
from bethink.recall.weights import WORTH_SHOWING
from support.folders import names, write

# A note, and for each word that finds it, the word that is highlighted.
NOTES = {
    "The invoices were archived.": {"invoice": "invoices"},
    "Die Mietverträge und Bücher liegen im Regal.": {"Buch": "Bücher", "Mietvertrag": "Mietverträge"},
    "Rechnungen bezahlen": {"Rechnung": "Rechnungen", "bezahlt": "bezahlen"},
    "Wir haben ein Sofa gekauft.": {"kaufen": "gekauft"},
    "Die Hausratversicherung läuft aus.": {"Versicherungen": "Hausratversicherung", "Hausrat": "Hausratversicherung"},
    "Der Schlüssel für die Haustür fehlt.": {"Tür": "Haustür"},
    "Les chevaux sont près de l'écurie.": {"cheval": "chevaux", "d’écuries": "écurie"},
    "Travaux terminés": {"travail": "Travaux", "terminer": "terminés"},
    "Liste des bijoux": {"bijou": "bijoux"},
    "Dirección actual": {"direcciones": "Dirección"},
    "Los gatos duermen.": {"gata": "gatos"},
    "Compramos dos lápices.": {"lápiz": "lápices", "comprar": "Compramos"},
    "Le chiavi dell'ufficio sono arrivate.": {"uffici": "ufficio", "chiave": "chiavi"},
    "Мы купили подарки для друзей.": {"подарок": "подарки", "купить": "купили"},
    "Ми обговорили рахунки постачальників.": {"рахунок": "рахунки", "постачальник": "постачальників"},
    "وصلنا بالسيارة والحقيبة معنا.": {"سيارة": "بالسيارة", "السيارات": "بالسيارة", "حقيبة": "والحقيبة"},
    "أغلقت المَدارِس أبوابها.": {"مدرسة": "المَدارِس"},
    "שלחתי את החשבונית ללקוחות.": {"חשבונית": "החשבונית", "הלקוח": "ללקוחות"},
    "Kitapları getir": {"kitap": "Kitapları", "KİTABI": "Kitapları"},
    "IŞIKLARI kapattık, toplantıda sözleşmeleri imzaladık.": {
        "ışık": "IŞIKLARI",
        "toplantı": "toplantıda",
        "sozlesme": "sözleşmeleri",
        "imzalamak": "imzaladık",
    },
    "Die Kinder haben geschrieben und das Rad repariert.": {
        "schreiben": "geschrieben",
        "reparieren": "repariert",
    },
    "Nous mangeons, elle a vendu les jeux et pris la nouvelle.": {
        "manger": "mangeons",
        "vendre": "vendu",
        "jeu": "jeux",
        "prendre": "pris",
        "nouveau": "nouvelle",
    },
    "Ellos juegan y no puedo salir.": {"jugar": "juegan", "podemos": "puedo"},
    "Три дня нет денег, он пишет и рисует.": {"день": "дня", "деньги": "денег", "писал": "пишет", "рисовать": "рисует"},
    "سنعمل على المشروعات مع الأطفال.": {"يعمل": "سنعمل", "مشروع": "المشروعات", "طفل": "الأطفال"},
    "Şehrin faturası geldi, dün ödedim.": {"şehir": "Şehrin", "faturaları": "faturası", "ödüyor": "ödedim"},
    "De zorgverzekering wordt duurder.": {"verzekering": "zorgverzekering"},
    "Sjukförsäkringen blir dyrare.": {"försäkring": "Sjukförsäkringen"},
    "Sairausvakuutuksen hinta nousee.": {"vakuutus": "Sairausvakuutuksen"},
    "Kupiłem nowe książki.": {"książka": "książki"},
    "Πληρώσαμε τους λογαριασμούς.": {"λογαριασμός": "λογαριασμούς"},
    "These are the minutes of the call with the agency.\nDie Gebühren für Anträge steigen.": {"Antrag": "Anträge"},
}
CODE = [
    "import numpy as np",
    "sudo apt install nginx",
    "git rebase main",
    "for (int i = 0; i < len; i++) { sum += data[i]; }",
    "def parse(data):\n    return json.loads(data)",
    "```\nla de des les una para\n```",
    "SELECT id, nom FROM clients WHERE pays = 'FR';",
    "src/des/les_autres.py retryBudget OPS-0417",
]


def opened(folder, config=""):
    write(folder, {"config.toml": f'{config}\n[embedder]\nmodel = "none"\n'})
    return Engine.open(folder)


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    root = tmp_path_factory.mktemp("mixed")
    with opened(root / "workspace") as engine:
        engine.add(write(root / "notes", {f"{number}.md": text for number, text in enumerate(NOTES)}))
        yield engine


@pytest.fixture
def plain(tmp_path):
    with opened(tmp_path / "workspace") as engine:
        yield engine


@pytest.mark.parametrize(("text", "word"), [(text, word) for text, words in NOTES.items() for word in words])
def test_a_note_is_found_by_another_form_of_its_word(mixed, text, word):
    found = mixed.recall(word)
    (hit,) = found.primary
    assert hit.content == text
    assert [text[start:end] for start, end in hit.highlights] == [NOTES[text][word]]
    assert hit.confidence >= WORTH_SHOWING and found.gaps == ()


def test_a_noun_that_is_an_everyday_word_of_english_finds_its_forms(mixed):
    assert "Kinder" in mixed.recall("Kind").primary[0].content
    assert mixed.recall("what kind is it").results == ()


def test_injection_and_ask_understand_another_form(mixed):
    (hit,) = mixed.session("s").inject("подарок друзья").results
    assert "подарки" in hit.content
    assert "Rechnungen" in mixed.ask("Rechnung bezahlt?", rerank=False).text


def test_the_word_itself_comes_before_its_other_forms_and_compounds(plain, folder):
    notes = {"a.md": "Die Bücher sind hier.", "b.md": "Das Buch ist hier.", "c.md": "Das Kochbuch ist hier."}
    plain.add(write(folder, notes))
    assert names(plain.recall("Buch"))[0] == "b.md"
    assert names(plain.recall("Bücher"))[0] == "a.md"


def test_a_compound_that_is_found_nowhere_finds_its_parts_and_says_so(mixed):
    found = mixed.recall("Stromrechnung")
    assert [hit.content for hit in found.primary] == ["Rechnungen bezahlen"]
    assert 'Also searched, as a guess: "Rechnungen" for "Stromrechnung".' in found.gaps


def test_english_words_are_not_taken_apart(plain, folder):
    plain.add(write(folder, {"a.md": "Renew passport", "b.md": "Die Gebühren steigen."}))
    assert plain.recall("port").results == ()


def test_a_foreign_name_is_found_by_its_forms_and_leaves_an_english_text_english(plain, folder):
    plain.add(write(folder, {"Bücher.md": "The rat is in the cellar, and that is all."}))
    assert names(plain.recall("Buch")) == ["Bücher.md"]
    assert plain.recall("raten").results == ()


@pytest.mark.parametrize(
    "text", ["Thymus from rat ES cells", *CODE, "Buy milk", "Hey Mel", "The café is closed, and José knows.", ""]
)
def test_code_and_english_are_no_foreign_language(text):
    assert languages_of(text) == Languages()


def test_without_the_identifier_scripts_and_accents_still_tell(monkeypatch):
    monkeypatch.setitem(sys.modules, "pycld2", None)
    assert languages_of("Мы купили подарки.").likely == ("ru",)
    assert "de" in languages_of("Verträge prüfen").possible
    assert languages_of("Renew passport") == Languages()


def test_plain_english_loads_no_identifier():
    code = (
        "import sys; from bethink.languages.identifying import languages_of as of; "
        "of('We left the queue — and that is all.'); print('pycld2' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


@pytest.mark.parametrize("analyzer", ["standard", "french"])
def test_a_chosen_analyzer_alone_says_what_matches(tmp_path, folder, analyzer):
    with opened(tmp_path / "workspace", f'[index]\nanalyzer = "{analyzer}"') as engine:
        engine.add(write(folder, {"a.md": "Die Bücher und Verträge liegen im Regal."}))
        assert engine.recall("Buch").results == ()


def test_secret_passages_lend_no_forms(plain, tmp_path):
    plain.add(write(tmp_path / "open", {"a.md": "The Bucher account is closed."}))
    plain.add(write(tmp_path / "hidden", {"b.md": "Die Bücher liegen im Regal."}), sensitivity="secret")
    found = plain.session("s").recall("Buch")
    assert found.results == () and found.gaps == ('Found nowhere: "Buch".',)
    assert "b.md" in names(plain.recall("Buch"))


def test_status_points_to_the_multilingual_preset_if_much_is_not_english(mixed, plain, folder):
    assert '"multilingual"' in mixed.status().advice
    plain.add(write(folder, {f"{number}.txt": text for number, text in enumerate([*CODE, "Verträge prüfen"])}))
    assert plain.status().advice is None
    plain.add(write(folder, {f"zh{number}.txt": f"我们第{number}次讨论了数据库。" for number in range(5)}))
    assert '"multilingual"' in plain.status().advice
