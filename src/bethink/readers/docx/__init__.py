"""Word documents, as they read with all tracked changes accepted."""

from __future__ import annotations

import posixpath

from bethink.config import LimitsConfig
from bethink.core.errors import UnreadableFileError
from bethink.readers.document import Block, Document
from bethink.readers.docx.story import Notes, Story, flow
from bethink.readers.docx.styles import Styles
from bethink.readers.metadata import stated_title
from bethink.readers.package import Package, attribute, opened


def parse(data: bytes, limits: LimitsConfig) -> Document:
    with opened(data, limits, "Word document") as package:
        return _read(package)


def _read(package: Package) -> Document:
    top = package.related("")
    main = top.get("officeDocument", ["word/document.xml"])[0]
    if main not in package:
        raise UnreadableFileError("it is a zip file, but no Word document")
    parts = package.related(main)
    styles = Styles(style for part in parts.get("styles", ()) for style in package.elements(part, "style"))
    body = Story(styles, _notes(package, parts, styles), _addresses(package, main))
    blocks = list(body.blocks(flow(package.elements(main, "p", "tr", "AlternateContent"))))
    blocks += _margins(package, parts, styles)
    titles = [title.text for part in top.get("core-properties", ()) for title in package.elements(part, "title")]
    return Document(blocks, title=stated_title(body.title or next(iter(titles), None)))


def _addresses(package: Package, part: str) -> dict[str, str]:
    folder, name = posixpath.split(part)
    relations = package.elements(posixpath.join(folder, "_rels", f"{name}.rels"), "Relationship")
    return {each.get("Id", ""): each.get("Target", "") for each in relations if each.get("TargetMode") == "External"}


def _notes(package: Package, parts: dict[str, list[str]], styles: Styles) -> Notes:
    notes: Notes = {}
    for kind in ("comment", "footnote", "endnote"):  # comments first, since a note may have one
        for part in parts.get(f"{kind}s", ()):
            addresses = _addresses(package, part)
            for note in package.elements(part, kind):
                if text := Story(styles, notes, addresses).text(note):
                    by = f" by {author}" if (author := attribute(note, "author")) else ""
                    notes[f"{kind}Reference", attribute(note, "id")] = f"{kind.capitalize()}{by}: {text}"
    return notes


def _margins(package: Package, parts: dict[str, list[str]], styles: Styles) -> list[Block]:
    """Each different header and footer once, apart from the body's last section."""
    texts = [
        Story(styles, {}, _addresses(package, part)).text(root)
        for part in sorted(parts.get("header", [])) + sorted(parts.get("footer", []))
        for root in package.elements(part, "hdr", "ftr")
    ]
    blocks = [Block(text) for text in dict.fromkeys(texts) if text and not text.isdigit()]
    return [Block("", level=1, name="Headers and footers"), *blocks] if blocks else []
