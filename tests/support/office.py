"""Small spreadsheets, slides, OpenDocument files and books, made on the spot."""

import io
import zipfile

from support.documents import RELATIONS

ODF = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "text", "table")
)
SHEET = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"


def zipped(parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as package:
        for name, content in parts.items():
            package.writestr(name, content)
    return file.getvalue()


def relations(*targets):
    links = (
        f'<Relationship Id="r{number}" Type="{RELATIONS}/{kind}" Target="{target}"/>'
        for number, (kind, target) in enumerate(targets)
    )
    return f"<Relationships>{''.join(links)}</Relationships>"


def xlsx(name, rows):
    """`rows` maps a row's number to its cells, by the letters of their columns."""

    def cell(place, value):
        if isinstance(value, str):
            return f'<c r="{place}" t="inlineStr"><is><t>{value}</t></is></c>'
        return f'<c r="{place}"><v>{value}</v></c>'

    data = "".join(
        f'<row r="{number}">{"".join(cell(f"{column}{number}", value) for column, value in cells.items())}</row>'
        for number, cells in rows.items()
    )
    sheets = f'<sheets><sheet name="{name}" sheetId="1" r:id="r0"/></sheets>'
    return zipped(
        {
            "_rels/.rels": relations(("officeDocument", "xl/workbook.xml")),
            "xl/workbook.xml": f'<workbook xmlns="{SHEET}" xmlns:r="{RELATIONS}">{sheets}</workbook>',
            "xl/_rels/workbook.xml.rels": relations(("worksheet", "worksheets/sheet1.xml")),
            "xl/worksheets/sheet1.xml": f'<worksheet xmlns="{SHEET}"><sheetData>{data}</sheetData></worksheet>',
        }
    )


def open_document(kind, body, manifest=""):
    content = f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
    return zipped(
        {
            "mimetype": f"application/vnd.oasis.opendocument.{kind}",
            "META-INF/manifest.xml": f"<manifest>{manifest}</manifest>",
            "content.xml": f"<office:document-content {ODF}>{content}</office:document-content>",
        }
    )


def open_table(name, *rows):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    filled = (f"<table:table-row>{''.join(map(cell, row)) or '<table:table-cell/>'}</table:table-row>" for row in rows)
    return f'<table:table table:name="{name}">{"".join(filled)}</table:table>'


def shape(text, placeholder="body"):
    return f'<sp><ph type="{placeholder}"/><txBody><p><r><t>{text}</t></r></p></txBody></sp>'


def pptx(*slides):
    """Each is its shapes and its notes. The files are numbered backwards, as after slides were moved."""
    names = [f"s{len(slides) - index}.xml" for index in range(len(slides))]
    listed = "".join(f'<sldId id="{256 + index}" r:id="r{index}"/>' for index in range(len(slides)))
    parts = {
        "ppt/presentation.xml": f'<presentation xmlns:r="{RELATIONS}">{listed}</presentation>',
        "ppt/_rels/presentation.xml.rels": relations(*(("slide", f"slides/{name}") for name in names)),
    }
    for name, (shapes, notes) in zip(names, slides, strict=True):
        parts[f"ppt/slides/{name}"] = f"<sld>{shapes}</sld>"
        parts[f"ppt/slides/_rels/{name}.rels"] = relations(("notesSlide", f"../notes/{name}"))
        parts[f"ppt/notes/{name}"] = f"<notes>{shape(notes)}{shape('7', 'sldNum')}</notes>"
    return zipped(parts)


def epub(body, chapters, **more):
    """A book in one file. `chapters` gives the titles by their anchors."""
    links = "".join(f'<a href="all%20text.xhtml#{anchor}">{title}</a>' for anchor, title in chapters.items())
    items = (
        '<item id="a" href="all%20text.xhtml" media-type="application/xhtml+xml"/>'
        '<item id="n" href="nav.xhtml" media-type="application/xhtml+xml" properties="nav"/>'
    )
    return zipped(
        {
            "META-INF/container.xml": '<container><rootfile full-path="book/index.opf"/></container>',
            "book/index.opf": f'<package><title>Tides</title>{items}<itemref idref="a"/></package>',
            "book/nav.xhtml": f"<!DOCTYPE html><html><nav>{links}</nav></html>",
            "book/all text.xhtml": f"<html><head><title>x1</title></head><body>{body}</body></html>",
            **{f"META-INF/{name}.xml": content for name, content in more.items()},
        }
    )
