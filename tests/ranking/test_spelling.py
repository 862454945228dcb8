import pytest

from bethink import Engine
from support.folders import names, write

NOTES = {
    "cluster.md": "The Kubernetes upgrade is planned for spring.",
    "books.md": "Reconciliation of the ledger runs every night.",
    "post.md": "We received the parcel from the house next door.",
    "laptops.md": "After much talk about who pays for what, every laptop in the office gets an upgrade.",
    "code.md": "Commit 9fceb02d0ae598e9 makes retryBudget stop at ECONNREFUSED in the loadbalancer, for INV0048213.",
    "russian.md": "Согласование бюджета отложено.",
    "orange.md": "An orange migration.",
}


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    root = tmp_path_factory.mktemp("spelling")
    write(root / "workspace", {"config.toml": '[embedder]\nmodel = "none"\n'})
    with Engine.open(root / "workspace") as opened:
        opened.add(write(root / "notes", NOTES))
        opened.add(write(root / "hidden", {"deal.md": "The Zanzibar deal is off."}), sensitivity="secret")
        opened.add(write(root / "web", {"page.md": "Visit Timbuktu today."}), untrusted=True)
        yield opened


@pytest.mark.parametrize(
    ("word", "meant", "name"),
    [
        ("kuberentes", "Kubernetes", "cluster.md"),
        ("jubernetes", "Kubernetes", "cluster.md"),
        ("kubrenets", "Kubernetes", "cluster.md"),
        ("reconcilation", "Reconciliation", "books.md"),
        ("legder", "ledger", "books.md"),
        ("recieving", "received", "post.md"),
        ("солгасование", "Согласование", "russian.md"),
        ("retryBudgt", "retryBudget", "code.md"),
        ("9fceb02", "9fceb02d0ae598e9", "code.md"),
        ("connrefused", "ECONNREFUSED", "code.md"),
        ("48213", "INV0048213", "code.md"),
        ("balancer", "loadbalancer", "code.md"),
    ],
)
def test_a_misspelt_word_or_a_part_of_an_identifier_finds_the_note_and_the_guess_is_named(engine, word, meant, name):
    found = engine.recall(word)
    assert names(found) == [name]
    assert f'"{meant}" for "{word}"' in " ".join(found.gaps) and f'"{meant}" for "{word}"' in found.text
    hit = found.primary[0]
    assert meant in [hit.content[start:end] for start, end in hit.highlights]


@pytest.mark.parametrize("word", ["xylophone", "mouse", "range", "ration", "INV0048214", "nite"])
def test_a_word_that_is_near_none_finds_nothing(engine, word):
    found = engine.recall(word)
    assert found.results == () and found.gaps == (f'Found nowhere: "{word}".',)


def test_a_guess_never_outranks_an_exact_match_but_counts_beside_one(engine):
    assert names(engine.recall("reconcilation laptop")) == ["laptops.md", "books.md"]
    assert names(engine.recall("kuberentes upgrade")) == ["cluster.md", "laptops.md"]


@pytest.mark.parametrize("word", ["Zanzibra", "Timbukut", "imbukt"])
def test_a_guess_never_comes_from_text_that_the_caller_may_not_see(engine, word):
    found = engine.session("clean").recall(word)
    assert (found.results, found.withheld, found.gaps) == ((), 0, (f'Found nowhere: "{word}".',))


def test_the_owner_gets_guesses_from_all_that_passes_the_filter(engine):
    assert names(engine.recall("Zanzibra")) == ["deal.md"]
    assert engine.recall("Zanzibra", collection="notes").gaps == ('Found nowhere: "Zanzibra".',)


def test_nothing_is_injected_or_answered_on_a_guess(engine):
    assert engine.session("prompted").inject("kuberentes").results == ()
    assert engine.ask("kuberentes?", rerank=False).method == "none"
    assert engine.recall("kuberentes", syntax=True).results == ()
