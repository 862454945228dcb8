"""The zip file that an office document or a book is, opened with distrust."""

from __future__ import annotations

import io
import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import unquote

from lxml import etree

from bethink.config import MEGABYTE, LimitsConfig
from bethink.core.errors import UnreadableFileError

Element = etree._Element

COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
# All the ways in which zipfile and lxml report bytes that make no sense.
_DAMAGE = (zipfile.BadZipFile, zlib.error, etree.XMLSyntaxError, EOFError, NotImplementedError, ValueError)


class Relation(NamedTuple):
    id: str
    kind: str  # the last word of its type
    target: str


@contextmanager
def opened(data: bytes, limits: LimitsConfig, what: str, *, may_have_dtd: bool = False) -> Iterator[Package]:
    """Damage that shows while the package is read becomes a reason to skip it. `what` names the format for that."""
    if data.startswith(COMPOUND_FILE):
        raise UnreadableFileError("it has a password or is in an old format such as .doc: save an unlocked, newer copy")
    try:
        yield Package(data, limits.unpacked_mb, may_have_dtd)
    except _DAMAGE as error:
        raise UnreadableFileError(f"it is truncated, damaged or no {what}: open it and save it again") from error


def resolved(part: str, link: str) -> str:
    """The part that a link in another part leads to."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(part), unquote(link))).lstrip("/")


def local_name(element: Element) -> str:
    """Names are compared without their namespace, which is all that sets Strict OOXML apart."""
    return element.tag.rpartition("}")[2]


def attribute(element: Element | None, name: str) -> str | None:
    if element is None:
        return None
    return next((str(value) for key, value in element.items() if str(key).rpartition("}")[2] == name), None)


class Package:
    def __init__(self, data: bytes, unpacked_mb: int, may_have_dtd: bool) -> None:
        self._may_have_dtd = may_have_dtd
        self._zip = zipfile.ZipFile(io.BytesIO(data))
        entries = self._zip.infolist()
        # zipfile stops at the size that an entry declares, so one that lies about it gains nothing.
        if sum(entry.file_size for entry in entries) > unpacked_mb * MEGABYTE:
            raise UnreadableFileError(f"it unpacks to over {unpacked_mb} MB: raise limits.unpacked_mb")
        for entry in entries:
            if entry.flag_bits & 1 or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise UnreadableFileError(
                    "it is encrypted or packed in a way that its format does not use: save it again"
                )
        self._entries = {entry.filename.replace("\\", "/").lower(): entry for entry in entries}

    def __contains__(self, part: str) -> bool:
        return part.lower() in self._entries

    def read(self, part: str) -> bytes:
        return self._zip.read(self._entries[part.lower()]) if part in self else b""

    def refuse_if_locked(self) -> None:
        """OpenDocument encrypts the parts, and leaves the zip file itself open."""
        if b"encryption-data" in self.read("META-INF/manifest.xml"):
            raise UnreadableFileError("it is locked with a password: save an unlocked copy")

    def related(self, part: str) -> dict[str, list[str]]:
        """The parts that `part` refers to, by the last word of the relation's type. "" is the package itself."""
        parts: dict[str, list[str]] = {}
        for relation in self.relations(part):
            parts.setdefault(relation.kind, []).append(relation.target)
        return parts

    def relations(self, part: str) -> Iterator[Relation]:
        folder, name = posixpath.split(part)
        for relation in self.elements(posixpath.join(folder, "_rels", f"{name}.rels"), "Relationship"):
            target = resolved(part, relation.get("Target", ""))
            if relation.get("TargetMode") != "External" and target in self:
                yield Relation(relation.get("Id", ""), relation.get("Type", "").rpartition("/")[2], target)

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
            depth, checked = 0, self._may_have_dtd
            for event, element in events:
                if not checked and element.getroottree().docinfo.doctype:
                    raise UnreadableFileError("its XML declares a DTD, which no office document does")
                checked = True
                depth += 1 if event == "start" else -1
                if not depth:
                    yield element
                    element.clear()
                    while element.getprevious() is not None:
                        del element.getparent()[0]
