"""Bytes and HTML as the text that a mail program would show."""

import codecs
import io
import re

import webencodings
from bs4 import BeautifulSoup
from markdownify import MarkdownConverter

# These say nothing of the bytes above ASCII.
_NO_CHARSET = (None, "", "us-ascii", "unknown-8bit", "x-unknown")
# Mail programs write a standard's name for its larger Windows form.
_WINDOWS = {
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "gbk": "gb18030",
    "iso2022_jp": "iso2022_jp_ext",
}
_OUTLOOK_MARK = re.compile(r"<!\[(if [^\]]*|endif)\]>")
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)


def decoded(data: bytes, label: str | None, errors: str = "replace") -> str:
    """Its lines end in LF. It raises LookupError for a label that nobody knows."""
    label = "utf-8" if label in _NO_CHARSET else str(label)
    known = webencodings.lookup(label)
    name = known.codec_info.name if known and known.name != "replacement" else label
    codec = codecs.lookup(_WINDOWS.get(name, name))
    text, _ = webencodings.decode(data, webencodings.Encoding(name, codec), errors)
    return io.StringIO(text, newline=None).read()


def html_as_text(html: str) -> str:
    page = BeautifulSoup(_OUTLOOK_MARK.sub("", html), "html.parser")
    for unseen in (*page.find_all(style=_HIDDEN), *page.find_all("title")):
        unseen.extract()
    converter = MarkdownConverter(
        strip=["img"],
        heading_style="atx",
        table_infer_header=True,
        escape_asterisks=False,
        escape_underscores=False,
    )
    return str(converter.convert_soup(page))
