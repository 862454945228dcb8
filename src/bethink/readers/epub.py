"""EPUB books, by the chapters that their table of contents names."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from urllib.parse import unquote

from bethink.config import LimitsConfig
from bethink.core.errors import UnreadableFileError
from bethink.readers import html
from bethink.readers.decoding import decode
from bethink.readers.document import Document
from bethink.readers.metadata import stated_title
from bethink.readers.package import Element, Package, attribute, opened, resolved
from bethink.readers.parts import Parts, section, short_name

_BODY = re.compile(r"<body\b", re.IGNORECASE)
_ANCHOR = re.compile(r"""(?:<h[1-6]\b[^<>]*+>\s*+)?<[^<>]*?\s(?:id|name)\s*=\s*["']([^"'<>]*+)""")

_Chapters = dict[str, str]  # the titles in one file, by the anchor at which each starts


def parse(data: bytes, limits: LimitsConfig) -> Document:
    with opened(data, limits, "EPUB book", may_have_dtd=True) as package:
        index = next(iter(_values(package, "META-INF/container.xml", "rootfile", "full-path")), "")
        if index not in package:
            raise UnreadableFileError("it is a zip file, but no EPUB book")
        items = [{str(key): str(value) for key, value in item.items()} for item in package.elements(index, "item")]
        pages = {
            item.get("id"): resolved(index, item.get("href", ""))
            for item in items
            if "html" in item.get("media-type", "")
        }
        spine = [
            page for name in _values(package, index, "itemref", "idref") if (page := pages.get(name, "")) in package
        ]
        locked = {resolved("", uri) for uri in _values(package, "META-INF/encryption.xml", "CipherReference", "URI")}
        if locked.intersection(spine):
            raise UnreadableFileError("the book is locked by copy protection: get an unlocked copy")
        contents, parts, chapter = _contents(package, index, items), Parts(), None
        for page in dict.fromkeys(spine):
            for title, markup in _cut(package.read(page), contents[page]):
                blocks = html.parse(markup.encode("utf-8-sig"), limits).blocks
                heading = next((block.name for block in blocks if block.level), None)
                chapter = title or heading or chapter
                opening = [section(chapter)] if blocks and not blocks[0].level else []
                parts.add(f'chapter "{short_name(chapter)}"' if chapter else "front matter", [*opening, *blocks])
        titles = [title.text for title in package.elements(index, "title")]
        return parts.document(stated_title(next(iter(titles), None)))


def _values(package: Package, part: str, element: str, name: str) -> list[str]:
    return [value for each in package.elements(part, element) if (value := each.get(name))]


def _contents(package: Package, index: str, items: list[dict[str, str]]) -> defaultdict[str, _Chapters]:
    """By file. EPUB 3 lists the chapters in a page for navigation, and EPUB 2 in an NCX file."""
    found: defaultdict[str, _Chapters] = defaultdict(dict)
    for item in items:
        if "nav" in item.get("properties", "").split() or "dtbncx" in item.get("media-type", ""):
            part = resolved(index, item.get("href", ""))
            for listing in package.elements(part, "nav", "navMap"):
                for link, title in _entries(listing):
                    file, _, anchor = link.partition("#")
                    found[resolved(part, file) if file else part].setdefault(unquote(anchor), title)
    return found


def _entries(listing: Element) -> Iterator[tuple[str, str]]:
    if "toc" in (attribute(listing, "type") or "toc"):
        for link in listing.iter("{*}a"):
            yield link.get("href", ""), "".join(map(str, link.itertext())).strip()
    for point in listing.iter("{*}navPoint"):
        for content in point.iterchildren("{*}content"):
            yield content.get("src", ""), (point.findtext("{*}navLabel/{*}text") or "").strip()


def _cut(page: bytes, chapters: _Chapters) -> Iterator[tuple[str | None, str]]:
    """A file's body, cut where a chapter starts. The piece before the first has no title."""
    markup = decode(page, "web").text if page else ""
    body = match.start() if (match := _BODY.search(markup)) else 0
    titles = {body: chapters.get("")}
    titles |= {found.start(): chapters[found[1]] for found in _ANCHOR.finditer(markup, body) if found[1] in chapters}
    for start, end in pairwise([*titles, len(markup)]):
        yield titles[start], markup[start:end]
