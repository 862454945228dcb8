import pytest

from support.documents import chunks, docx, paragraph, pdf

ROWS = [(f"skiff{number}", f"quay {number}") for number in range(70)]
ALL = [("Vessel", "Mooring"), *ROWS]


def each(form, rows=ROWS):
    return "".join(form.format(*row) for row in rows)


def drawn(rows):
    return [(x, 700 - 14 * line, cell) for line, row in enumerate(rows) for x, cell in zip((72, 300), row, strict=True)]


CELL = f"<w:tc>{paragraph('{}')}</w:tc>"
TABLES = {
    "pipes.md": "| Vessel | Mooring |\n| --- | :-: |\n" + each("| {} | {} |\n"),
    "bare.md": "Vessel | Mooring\n---|---\n" + each("{} | {}\n"),
    "quoted.md": "> | Vessel | Mooring |\n> |---|---|\n" + each("> | {} | {} |\n"),
    "tags.md": "<table>\n" + each("<tr><td>{}</td><td>{}</td></tr>\n", ALL) + "</table>\n",
    "grid.rst": "+---+---+\n| Vessel | Mooring |\n+===+===+\n" + each("| {} | {} |\n+---+---+\n"),
    "simple.rst": "====== =======\nVessel Mooring\n====== =======\n" + each("{} {}\n\n") + "====== =======\n",
    "list.rst": ".. list-table::\n   :header-rows: 1\n\n" + each("   * - {}\n     - {}\n", ALL),
    "csv.rst": ".. csv-table::\n   :header: Vessel, Mooring\n\n" + each("   {}, {}\n"),
    "ruled.txt": "Vessel  Mooring\n------  -------\n" + each("{}  {}\n"),
    "tabs.txt": each("{}\t{}\n", ALL),
    "a.html": "<table><tr><th colspan=2>Fleet" + each("<tr><td>{}<td>{}", ALL) + "</table>",
    "a.tex": "\\begin{longtable}{ll}" + each("{} & {} \\\\\n", ALL) + "\\end{longtable}",
    "a.docx": docx("<w:tbl>" + each(f"<w:tr>{CELL}{CELL}</w:tr>", ALL) + "</w:tbl>"),
    "a.pdf": pdf(drawn(ALL[:40]), drawn(ALL[40:])),
    "repeated.pdf": pdf(*(drawn([ALL[0], *ROWS[start : start + 24]]) for start in (0, 24, 48))),
}


@pytest.mark.parametrize("name", TABLES)
def test_every_part_of_a_long_table_has_its_column_names_and_what_follows_has_none(name):
    data = TABLES[name]
    found = chunks(name, data + "\n" + "Other things. " * 90 if isinstance(data, str) else data, size=60)
    parts = [f"{chunk.columns} {chunk.text}" for chunk in found if "skiff" in chunk.text]
    assert len(parts) > 3
    assert all("Vessel" in part and "Mooring" in part for part in parts)
    assert all(any(boat in part for part in parts) for boat, _ in ROWS)
    assert found[-1].columns is None


def test_a_part_of_a_table_is_still_what_its_bytes_hold():
    data = TABLES["pipes.md"]
    assert all(data[slice(*chunk.location.bytes)] == chunk.text for chunk in chunks("a.md", data, size=60))
