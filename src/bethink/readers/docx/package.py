"""The zip file that a Word document is, opened with distrust."""

from __future__ import annotations

import io
import posixpath
import zipfile
from collections.abc import Iterator
from urllib.parse import unquote

from lxml import etree

from bethink.config import MEGABYTE
from bethink.core.errors import UnreadableFileError

Element = etree._Element

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"


def local_name(element: Element) -> str:
    """Names are compared without their namespace, which is all that sets Strict OOXML apart."""
    return element.tag.rpartition("}")[2]


def attribute(element: Element | None, name: str) -> str | None:
    if element is None:
        return None
    return next((str(value) for key, value in element.items() if str(key).rpartition("}")[2] == name), None)


class Package:
    def __init__(self, data: bytes, unpacked_mb: int) -> None:
        if data.startswith(_COMPOUND_FILE):
            raise UnreadableFileError("it has a password or is in the old .doc format: save an unlocked .docx copy")
        self._zip = zipfile.ZipFile(io.BytesIO(data))
        entries = self._zip.infolist()
        # zipfile stops at the size that an entry declares, so one that lies about it gains nothing.
        if sum(entry.file_size for entry in entries) > unpacked_mb * MEGABYTE:
            raise UnreadableFileError(f"it unpacks to over {unpacked_mb} MB: raise limits.unpacked_mb")
        for entry in entries:
            if entry.flag_bits & 1 or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise UnreadableFileError("it is encrypted or packed in a way that Word does not use: save it again")
        self._entries = {entry.filename.replace("\\", "/").lower(): entry for entry in entries}

    def __contains__(self, part: str) -> bool:
        return part.lower() in self._entries

    def related(self, part: str) -> dict[str, list[str]]:
        """The parts that `part` refers to, by the last word of the relation's type. "" is the package itself."""
        folder, name = posixpath.split(part)
        parts: dict[str, list[str]] = {}
        for relation in self.elements(posixpath.join(folder, "_rels", f"{name}.rels"), "Relationship"):
            target = posixpath.normpath(posixpath.join(folder, unquote(relation.get("Target", "")))).lstrip("/")
            if relation.get("TargetMode") != "External" and target in self:
                parts.setdefault(relation.get("Type", "").rpartition("/")[2], []).append(target)
        return parts

    def elements(self, part: str, *names: str) -> Iterator[Element]:
        """The outermost elements with those names, in order. Each is freed when the next is asked for."""
        if part not in self:
            return
        with self._zip.open(self._entries[part.lower()]) as stream:
            events = etree.iterparse(
                stream,
                events=("start", "end"),
                tag=[f"{{*}}{name}" for name in names],
                resolve_entities=False,
                no_network=True,
                remove_comments=True,
                remove_pis=True,
            )
            depth, checked = 0, False
            for event, element in events:
                if not checked and element.getroottree().docinfo.doctype:
                    raise UnreadableFileError("its XML declares a DTD, which no Word document does")
                checked = True
                depth += 1 if event == "start" else -1
                if not depth:
                    yield element
                    element.clear()
                    while element.getprevious() is not None:
                        del element.getparent()[0]
