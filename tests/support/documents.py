"""Small PDF and DOCX files made on the spot, and the shortest way from bytes to chunks."""

import io
import zipfile

from bethink.ingest.chunker import SentenceChunker
from bethink.readers import default_readers, reader_for

WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
COMPATIBILITY = "http://schemas.openxmlformats.org/markup-compatibility/2006"
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def read(name, data, limits=None):
    return reader_for(name, default_readers(limits)).read(data.encode() if isinstance(data, str) else data)


def chunks(name, data, size=220, overlap=0):
    return SentenceChunker(size, overlap).chunk(read(name, data))


def text_of(name, data):
    return "\n\n".join(chunk.text for chunk in chunks(name, data, size=100_000))


def pdf(*pages, bookmarks=(), title="", field=None, rotation=0, link=None):
    """Each page is a list of (x, y, text) in the order of drawing; a bookmark is (title, index of its page).

    A link, on the first page, is (rectangle, address).
    """
    objects = ["", "", "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>"]

    def add(body):
        objects.append(body)
        return f"{len(objects)} 0 R"

    widget = add(f"<< /Subtype /Widget /FT /Tx /T ({field[0]}) /V ({field[1]}) /Rect [9 9 99 29] >>") if field else ""
    widget = add(f"<< /Subtype /Link /Rect [{link[0]}] /A << /S /URI /URI ({link[1]}) >> >>") if link else widget
    kids = []
    for lines in pages:
        drawing = "\n".join(f"BT /F 10 Tf {x} {y} Td ({text}) Tj ET" for x, y, text in lines)
        content = add(f"<< /Length {len(drawing)} >>\nstream\n{drawing}\nendstream")
        page = f"/Parent 2 0 R /MediaBox [0 0 612 792] /Resources << /Font << /F 3 0 R >> >> /Contents {content}"
        kids.append(add(f"<< /Type /Page {page} /Rotate {rotation} /Annots [{'' if kids else widget}] >>"))
    following = ""
    for name, index in reversed(bookmarks):
        following = add(f"<< /Title ({name}) /Dest [{kids[index]} /Fit] {following and '/Next ' + following} >>")
    outline = f"/Outlines << /First {following} >>" if bookmarks else ""
    objects[0] = f"<< /Type /Catalog /Pages 2 0 R {outline} /AcroForm << /Fields [{widget}] >> >>"
    objects[1] = f"<< /Type /Pages /Kids [{' '.join(kids)}] /Count {len(kids)} >>"
    info = add(f"<< /Title ({title}) >>")
    file, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(file):010} 00000 n \n"
        file += f"{number} 0 obj\n{body}\nendobj\n"
    trailer = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R /Info {info} >>\nstartxref\n{len(file)}\n%%EOF"
    return f"{file}xref\n0 {len(objects) + 1}\n{table}{trailer}".encode("cp1252")


def paragraph(text, style=None):
    properties = f'<w:pPr><w:pStyle w:val="{style}"/></w:pPr>' if style else ""
    return f"<w:p>{properties}{run(text)}</w:p>"


def run(text):
    return f"<w:r><w:t>{text}</w:t></w:r>"


def docx(body, *, prolog="", namespace=WORD, link=None, **parts):
    """`parts` gives the content of further parts by their kind: styles, footnotes, header and so on."""
    names = f'xmlns:w="{namespace}" xmlns:mc="{COMPATIBILITY}" xmlns:r="{RELATIONS}" xmlns:m="math"'
    links = "".join(f'<Relationship Id="{kind}" Type="{RELATIONS}/{kind}" Target="{kind}.xml"/>' for kind in parts)
    links += f'<Relationship Id="link" Target="{link}" TargetMode="External"/>' if link else ""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as package:
        package.writestr("word/document.xml", f"{prolog}<w:document {names}><w:body>{body}</w:body></w:document>")
        package.writestr("word/_rels/document.xml.rels", f"<Relationships>{links}</Relationships>")
        for kind, content in parts.items():
            root = {"header": "hdr", "footer": "ftr"}.get(kind, kind)
            package.writestr(f"word/{kind}.xml", f"<w:{root} {names}>{content}</w:{root}>")
    return file.getvalue()
