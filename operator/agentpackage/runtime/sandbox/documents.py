"""The text and the images in a file. It runs in the sandbox, since anyone can write one."""

import base64
import csv
import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from agentpackage.core.data import Json, whole
from agentpackage.runtime.sandbox.text import decoded, html_as_text

MOST_PAGES, MOST_PIXELS = 300, 30_000_000
# Models scale a larger image down themselves.
LONGEST_SIDE, LARGEST_PNG = 1568, 200_000
# Anything smaller is an icon, or tracks the reader.
SHORTEST_SIDE = 16
# What each kind needs. A process imports it only once it meets such a file.
CONVERTERS = {
    "PDF": ("pypdf",),
    "Word": ("mammoth",),
    "Excel": ("python_calamine",),
    "image": ("PIL.Image", "PIL.ImageOps"),
}


class UnreadableError(Exception):
    """Its message goes on from the file's name."""


def convert(kind: str, encoded: str, charset: str | None, most: int, **wishes: Json) -> Json:
    """Up to `most` characters of `text`, its `images`, and what is `left_out`. With `as_records`,
    each row of a table is a paragraph that names its columns."""
    data, text, as_records = base64.b64decode(encoded), "", wishes.get("as_records", False)
    found: Json = {"images": []}
    try:
        if kind == "image":
            return {"text": "", "images": [_image(io.BytesIO(data))]}
        for piece in READERS[kind](data, charset, as_records):
            if len(text := text + piece) > most:
                return {
                    "text": text[:most],
                    "images": [],
                    "left_out": f"is cut off after {most:,} characters",
                }
        if kind == "PDF":
            found = _scans(data, text, wishes.get("most_images", 0))
    except UnreadableError as error:
        return {"error": str(error)}
    except UnicodeDecodeError:
        return {"error": f"is not {charset or 'UTF-8'} text"}
    except MemoryError:
        return {"error": "takes too much memory"}
    except Exception as error:
        is_locked = "password" in f"{type(error).__name__} {error}".lower()
        why = "needs a password" if is_locked else f"is damaged, or no {kind} file"
        return {"error": f"{why} ({type(error).__name__})"}
    return {"text": text.encode(errors="replace").decode(), **found}


def _plain(data: bytes, charset: str | None, _as_records: bool) -> Iterator[str]:
    yield decoded(data, charset, errors="strict")


def _html(data: bytes, charset: str | None, _as_records: bool) -> Iterator[str]:
    yield html_as_text(decoded(data, charset))


def _csv(data: bytes, charset: str | None, as_records: bool) -> Iterator[str]:
    [text] = _plain(data, charset, as_records)
    lines = text[:2000].split("\n")
    delimiter = max("\t;,", key=lambda mark: sum(mark in line for line in lines))
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
    yield from _table(rows, as_records=True) if as_records else [text]


def _excel(data: bytes, _charset: str | None, as_records: bool) -> Iterator[str]:
    from python_calamine import CalamineWorkbook

    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    for name in book.sheet_names:
        yield f"# {name}\n\n"
        rows = book.get_sheet_by_name(name).to_python()
        cells = ([str(whole(c) if isinstance(c, float) else c) for c in row] for row in rows)
        yield from _table(cells, as_records=as_records)
        yield "\n"


def _table(rows: Iterable[Sequence[str]], *, as_records: bool) -> Iterator[str]:
    head: Sequence[str] = ()
    for row in filter(any, ([cell.strip() for cell in row] for row in rows)):
        if not as_records:
            csv.writer(line := io.StringIO(), lineterminator="\n").writerow(row)
            yield line.getvalue()
            continue
        names = [*head, *[""] * len(row)]
        cells = (f"{n}: {c}" if n else c for n, c in zip(names, row, strict=False) if c)
        yield " ".join("; ".join(cells).split()) + "\n\n"
        head = head or (row if sum(map(bool, row)) > 1 else ())  # One cell alone is a title.


def _word(data: bytes, _charset: str | None, _as_records: bool) -> Iterator[str]:
    import mammoth

    html = mammoth.convert_to_html(io.BytesIO(data), convert_image=lambda _: []).value
    yield html_as_text(html)


def _pdf(data: bytes, _charset: str | None, _as_records: bool) -> Iterator[str]:
    for number, page in enumerate(_pages(data), 1):
        if text := page.extract_text().strip():
            text = f"\n{text}".replace("\n#", "\n #")[1:]  # None of its lines is a heading.
            yield f"# Page {number}\n\n{text}\n\n"


def _pages(data: bytes) -> Json:
    from pypdf import PdfReader

    reader = PdfReader(io.BytesIO(data))
    if reader.is_encrypted and not reader.decrypt(""):
        raise UnreadableError("needs a password")
    if len(reader.pages) > MOST_PAGES:
        raise UnreadableError(f"has more than {MOST_PAGES} pages")
    return reader.pages


def _scans(data: bytes, text: str, most: int) -> Json:
    """The images of the pages that have no text, if there is room for all."""
    pages = (page for n, page in enumerate(_pages(data), 1) if f"# Page {n}\n" not in text)
    scans = list(islice(((page, name) for page in pages for name in page.images.keys()), most + 1))  # noqa: SIM118
    if not text and not 0 < len(scans) <= most:
        raise UnreadableError("has no text; it may be a scan")
    if len(scans) > most:
        return {"images": [], "left_out": "has pages with no text, which may be scans"}
    return {"images": [_image(io.BytesIO(page.images[name].data)) for page, name in scans]}


def _image(file: io.BytesIO) -> str:
    """Written anew, so that no vendor refuses it, and what it costs is bounded."""
    from PIL import Image, ImageFile, ImageOps

    ImageFile.LOAD_TRUNCATED_IMAGES = True  # As viewers do, it overlooks a wrong checksum.
    image = Image.open(file, formats=("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF", "JPEG2000"))
    image.draft("RGB", (LONGEST_SIDE, LONGEST_SIDE))
    if image.width * image.height > MOST_PIXELS:
        raise UnreadableError(f"has more than {MOST_PIXELS:,} pixels")
    if min(image.size) < SHORTEST_SIDE:
        raise UnreadableError("is too small to show anything")
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    upright = ImageOps.exif_transpose(image).convert("RGBA")
    flat = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright).convert("RGB")
    flat.save(written := io.BytesIO(), "PNG")
    if written.tell() > LARGEST_PNG:
        flat.save(written := io.BytesIO(), "JPEG", quality=75)
    return base64.b64encode(written.getvalue()).decode()


READERS: dict[str, Callable[[bytes, str | None, bool], Iterator[str]]] = {
    "text": _plain,
    "HTML": _html,
    "CSV": _csv,
    "Excel": _excel,
    "Word": _word,
    "PDF": _pdf,
}
