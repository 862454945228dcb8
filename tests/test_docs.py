"""The manual keeps up with the code."""

import dataclasses
import inspect
import re
from pathlib import Path

from bethink import Config, Engine

REPOSITORY = Path(__file__).resolve().parent.parent
DOCS = REPOSITORY / "docs"
PAGES = [REPOSITORY / "README.md", *sorted(DOCS.glob("*.md"))]


def text_of(page):
    return page.read_text(encoding="utf-8")


def test_the_configuration_page_gives_every_limit_with_its_default():
    listed = re.findall(r"^\| `(\w+)` \| ([\d,]+) \|", text_of(DOCS / "configuration.md"), re.MULTILINE)
    assert {key: int(value.replace(",", "")) for key, value in listed} == dataclasses.asdict(Config().limits)


def test_the_configuration_page_names_every_table_and_replaceable_part():
    names = {*dataclasses.asdict(Config()), *inspect.signature(Engine.open).parameters}
    assert names <= set(re.findall(r"`\[?(\w+)]?`", text_of(DOCS / "configuration.md")))


def test_the_architecture_page_names_every_package_and_module():
    source = REPOSITORY / "src" / "bethink"
    names = {file.name for file in source.glob("[a-z]*.py")}
    names |= {f"{file.parent.name}/" for file in source.glob("*/__init__.py")}
    assert names <= set(re.findall(r"`([\w./]+)`", text_of(DOCS / "architecture.md")))


def test_links_to_a_section_find_it():
    links = [(page, *link) for page in PAGES for link in re.findall(r"]\(([\w./-]*)#([\w-]+)\)", text_of(page))]
    assert links
    for page, file, anchor in links:
        headings = re.findall(r"^#+ (.*)", text_of(page.parent / file if file else page), re.MULTILINE)
        assert anchor in {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}, page.name
