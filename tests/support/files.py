"""Documents and images, as their usual libraries write them."""

from io import BytesIO

import docx
import openpyxl
from PIL import Image
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject


def saved(save, *arguments):
    save(file := BytesIO(), *arguments)
    return file.getvalue()


def word(heading, text):
    document = docx.Document()
    document.add_heading(heading)
    document.add_paragraph(text)
    return saved(document.save)


def excel(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return saved(book.save)


def image(size=(64, 48), kind="PNG"):
    return saved(Image.new("RGB", size, "red").save, kind)


def pdf(*pages, password=None):
    writer = PdfWriter()
    font = _names(
        Type="/Font", Subtype="/Type1", BaseFont="/Helvetica", Encoding="/WinAnsiEncoding"
    )
    for text in pages:
        page = writer.add_blank_page(595, 842)
        page[NameObject("/Resources")] = _names(Font=_names(F=font))
        rows = " ".join(f"<{row.encode('cp1252').hex()}> Tj T*" for row in text.splitlines())
        (content := DecodedStreamObject()).set_data(
            f"BT /F 12 Tf 16 TL 72 770 Td {rows} ET".encode()
        )
        page.replace_contents(content.flate_encode())
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-256")
    return saved(writer.write)


def _names(**entries):
    return DictionaryObject(
        {
            NameObject(f"/{k}"): NameObject(v) if isinstance(v, str) else v
            for k, v in entries.items()
        }
    )
