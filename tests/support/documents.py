"""Small files of each format, made for a test."""

import io
import json
import zipfile

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from PIL import Image

from git_bob.formats import files


def saved(document, *options, **more):
    stream = io.BytesIO()
    document.save(stream, *options, **more)
    return stream.getvalue()


def png(size=(300, 200), colour="teal"):
    return saved(Image.new("RGB", size, colour), "PNG")


def members(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(contents):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return stream.getvalue()


def changed_members(before, after):
    return [name for name, content in members(after).items() if members(before).get(name) != content]


def run(text, properties=""):
    if properties:
        properties = f"<w:rPr>{properties}</w:rPr>"
    return f'<w:r>{properties}<w:t xml:space="preserve">{text}</w:t></w:r>'


def word(*paragraphs):
    """A Word document from the XML inside each paragraph."""
    document = docx.Document()
    for content in paragraphs:
        document.element.body.sectPr.addprevious(parse_xml(f"<w:p {nsdecls('w', 'r', 'm')}>{content}</w:p>"))
    return saved(document)


def cell(kind, source, *outputs, **more):
    content = {"cell_type": kind, "metadata": {}, "source": source.splitlines(keepends=True)}
    if kind == "code":
        content.update(execution_count=1, outputs=list(outputs))
    content.update(more)
    return dict(sorted(content.items()))


def notebook(*cells, minor=5, **layout):
    if minor >= 5:
        cells = [{**content, "id": f"cell-{index}"} for index, content in enumerate(cells)]
    metadata = {"kernelspec": {"display_name": "R", "name": "ir"}}
    content = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": minor}
    layout = {"indent": 1, "ensure_ascii": False} | layout
    return (json.dumps(content, **layout) + "\n").encode()


def pdf(*pages):
    from pypdf import PdfWriter
    from pypdf.generic import DictionaryObject, NameObject, StreamObject

    def named(**entries):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})

    writer = PdfWriter()
    font = named(Type=NameObject("/Font"), Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for text in pages:
        page = writer.add_blank_page(300, 300)
        content = StreamObject()
        content.set_data(f"BT /F 12 Tf 20 200 Td ({text}) Tj ET".encode())
        page[NameObject("/Resources")] = named(Font=named(F=font))
        page.replace_contents(content)
    stream = io.BytesIO()
    writer.write(stream)
    return stream.getvalue()


def text_of(path, data):
    return files.show(path, data).text
