"""Attachments and other files, as text and images."""

import base64
import json
from io import BytesIO

import pytest
from PIL import Image
from pypdf import PdfWriter

from agentpackage.runtime.sandbox import documents
from agentpackage.runtime.sandbox.files import File
from tests.support import files
from tests.support.files import pdf
from tests.support.mail import DESK, INVOICES, letter, settled

TOTAL = "Total: 45 €"


def converted(name, data, most=1000, **wishes):
    file = File(name, "application/octet-stream", base64.b64encode(data).decode())
    return documents.convert(file.kind, file.data, None, most, **wishes)


@pytest.mark.parametrize(
    ("name", "data", "text"),
    [
        ("a.PDF", pdf("", TOTAL), f"# Page 2\n\n{TOTAL}"),
        ("a.pdf", pdf("# 7"), "# Page 1\n\n # 7"),
        ("a.pdf", pdf(TOTAL, password=""), f"# Page 1\n\n{TOTAL}"),
        ("a.docx", files.word("Invoice", TOTAL), f"# Invoice\n\n{TOTAL}"),
        (
            "a.xlsx",
            files.excel(["Item", "€"], [], ["Taxi, one", 45]),
            '# Sheet\n\nItem,€\n"Taxi, one",45',
        ),
        ("a.csv", "Item;€\r\nTaxi;45\r\n".encode("utf-8-sig"), "Item;€\nTaxi;45"),
        ("a.csv", b"Item;Days\rTaxi;45\r", "Item;Days\nTaxi;45"),
        ("a.txt", TOTAL.encode("utf-16"), TOTAL),
    ],
    ids=lambda value: value if isinstance(value, str) and value.startswith("a.") else "",
)
def test_each_kind_gives_its_text(name, data, text):
    assert converted(name, data)["text"].strip() == text


@pytest.mark.parametrize(
    ("name", "data", "why"),
    [
        ("a.pdf", pdf(TOTAL, password="secret"), "needs a password"),
        ("a.pdf", pdf(*[""] * 301), "more than 300 pages"),
        ("a.pdf", files.image(kind="PDF"), "may be a scan"),
        ("a.pdf", b"%PDF-1.4 and no more", "is damaged"),
        ("a.docx", b"not a zip", "is damaged"),
        ("a.xlsx", b"not a zip", "is damaged"),
        ("a.csv", TOTAL.encode("cp1252"), "is not UTF-8"),
        ("a.png", files.image((1, 1)), "too small"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_that_cannot_be_read_says_why(name, data, why):
    assert why in converted(name, data)["error"]


def test_a_scan_becomes_an_image_and_a_large_one_is_scaled_down():
    [scan] = converted("a.pdf", files.image((3000, 2000), "PDF"), most_images=1)["images"]
    assert max(Image.open(BytesIO(base64.b64decode(scan))).size) == documents.LONGEST_SIDE


def test_what_is_left_out_is_said():
    long = converted("a.txt", b"x" * 50, most=10)
    assert (long["text"], long["left_out"]) == ("x" * 10, "is cut off after 10 characters")
    mixed = PdfWriter(BytesIO(pdf("A cover.")))
    mixed.append(BytesIO(files.image(kind="PDF")))
    assert "may be scans" in converted("a.pdf", data := files.saved(mixed.write))["left_out"]
    assert len(converted("a.pdf", data, most_images=1)["images"]) == 1


@pytest.mark.parametrize("features", [["tool-use"], ["tool-use", "vision"]])
def test_attachments_reach_the_model(platform, post, model, features):
    platform.edit_model(features=features)
    platform.clerk(DESK)
    message = letter()
    attached = {"logo.png": files.image(), "a.pdf": pdf(TOTAL), "b.pdf": b"", "c.exe": b"MZ"}
    attached |= {"d.docx": files.word("A", TOTAL), "e.xlsx": files.excel([TOTAL])}
    for name, data in attached.items():
        message.add_attachment(data, "application", "octet-stream", filename=name)
    post.deliver(INVOICES, bytes(message))

    assert settled(platform, 1)[0]["status"] == "completed"

    [request] = model.requests
    logo, a, b, c, d, e = json.loads(request.said_by("user")[0].split("\n")[1])["attachments"]
    assert all(TOTAL in one["text"] for one in (a, d, e)), (a, d, e)
    assert b["notRead"].startswith("it is damaged")
    assert c == {"name": "c.exe", "notRead": "it is of a kind that is not read"}
    has_image = "data:image/png;base64" in json.dumps(request.body)
    assert (has_image, logo.get("images")) == (
        (True, [1]) if "vision" in features else (False, None)
    )
