"""Instructions as a Liquid template, in the dialect that the platform renders (liquidjs).

We parse with python-liquid, which refuses some things that liquidjs takes. So what `read` finds is
only worth a warning. `unclosed` finds the few mistakes that no dialect takes.
"""

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

from agentpackage.core.text import line, summary

FILTERS = frozenset(
    """
    abs append array_to_sentence_string at_least at_most base64_decode base64_encode capitalize
    ceil cgi_escape compact concat date date_to_long_string date_to_rfc822 date_to_string
    date_to_xmlschema default divided_by downcase escape escape_once find find_exp find_index
    find_index_exp first floor group_by group_by_exp has has_exp hmac_sha256 inspect join json
    jsonify last lstrip map minus modulo newline_to_br normalize_whitespace number_of_words plus
    pop prepend push raw reject reject_exp remove remove_first remove_last replace replace_first
    replace_last reverse round rstrip sample sha256 shift size slice slugify sort sort_natural
    split squish strip strip_html strip_newlines sum times to_integer truncate truncatewords uniq
    unshift upcase uri_escape url_decode url_encode where where_exp xml_escape
    """.split()  # noqa: SIM905
)
# python-liquid knows these tags, and the platform refuses them.
REFUSED_TAGS = ("include", "render", "doc", "ifchanged")
# A literal such as `true` looks like a variable, and is left to the parser.
_PLAIN_VARIABLE = re.compile(
    r"\{\{ *(?!(?:true|false|nil|null|empty|blank)\b)([A-Za-z_]\w*)(?:\.[A-Za-z_]\w*)* *\}\}",
    re.ASCII,
)
BLOCKS = ("if", "unless", "case", "for", "tablerow", "capture")
_HARMLESS_TAGS = ("assign", "cycle", "decrement", "echo", "else", "elsif", "increment", "when")
_TAG_OR_OUTPUT = re.compile(r"\{\{.*?(?:\}\}|\Z)|\{%.*?(?:%\}|\Z)", re.S)
_TAG_NAME = re.compile(r"\{%-?\s*(\w+)")
_STRING = re.compile(r""""[^"\\]*"|'[^'\\]*'""")


@dataclass(frozen=True)
class Template:
    variables: tuple[str, ...] = ()
    fault: str | None = None


def unclosed(text: str) -> str | None:
    """What is opened and never closed, or closed and never opened, if that is beyond doubt."""
    tags: Counter[str] = Counter()
    for found in _TAG_OR_OUTPUT.finditer(text):
        opener, closer = ("{{", "}}") if found[0].startswith("{{") else ("{%", "%}")
        if not found[0].endswith(closer):
            number = text.count("\n", 0, found.start()) + 1
            return f"the {opener} on line {number} has no {closer}"
        name = tag[1] if (tag := _TAG_NAME.match(found[0])) else ""
        # Dialects differ on where these end, and on where a string does.
        if name in ("raw", "comment") or {"'", '"'} & set(_STRING.sub("", found[0])):
            return None
        tags[name] += 1
    for block in BLOCKS:
        if tags[block] != tags[f"end{block}"]:
            return f"it has {tags[block]} {block} and {tags[f'end{block}']} end{block}"
    return None


def certain(text: str) -> list[str]:
    """The stretches of plain text that every rendering has: those outside any block. It ends at
    the first tag that could hide what follows, or whose end is in doubt."""
    stretches, start, blocks = [], 0, list[str]()
    for found in _TAG_OR_OUTPUT.finditer(text):
        stretches += [] if blocks else [text[start : found.start()]]
        start, is_tag = found.end(), found[0].startswith("{%")
        name = tag[1] if (tag := _TAG_NAME.match(found[0])) else ""
        if {"'", '"'} & set(_STRING.sub("", found[0])):
            return stretches
        if name in BLOCKS:
            blocks.append(name)
        elif blocks and name == f"end{blocks[-1]}":
            blocks.pop()
        elif is_tag and name not in _HARMLESS_TAGS:
            return stretches
    return stretches if blocks else [*stretches, text[start:]]


@lru_cache(maxsize=8)
def read(text: str) -> Template:
    # Most templates only fill in variables, and loading the parser would double the time that
    # `validate` takes.
    rest = _PLAIN_VARIABLE.sub(" ", text)
    if "{{" not in rest and "{%" not in rest:
        return Template(tuple(dict.fromkeys(_PLAIN_VARIABLE.findall(text))))
    return _parse(_simplified(text))


def _simplified(text: str) -> str:
    """An equivalent template on which the parser's regular expressions cannot be very slow.

    Long runs of white space are shortened, and most repeats of an unclosed tag are dropped.
    """
    text = re.sub(r"\s{9,}", lambda run: "\n" * min(run[0].count("\n"), 8) or " ", text)
    for opener, closer in (("{{", "}}"), ("{%", "%}")):
        if (first := text.find(opener, text.rfind(closer) + 1)) >= 0:
            end = first + len(opener)
            between, *last = text[end:].rpartition(opener)
            text = "".join((text[:end], between.replace(opener, " "), *last))
    for block in ("raw", "doc"):
        head, closer, rest = text.rpartition(f"end{block}")
        before, *others = re.split(rf"(\{{%-?\s*{block}\s*-?%\}})", rest)
        text = "".join((head, closer, before, *others[:1], *others[1::2]))
    return text


def _parse(text: str) -> Template:
    from liquid import Environment
    from liquid.exceptions import LiquidError
    from liquid.extra import BlockTag

    class Dialect(Environment):
        logical_not_operator = True
        logical_parentheses = True
        keyword_assignment = True

    dialect = Dialect()
    dialect.add_tag(BlockTag)
    try:
        found = dialect.from_string(text).analyze(include_partials=False)
    except LiquidError as error:
        offset = error.token.start_index if error.token else -1
        place = f" (line {text.count(chr(10), 0, offset) + 1})" if offset >= 0 else ""
        return Template(fault=f"{line(str(error.message), 120)}{place}")
    except RecursionError:
        return Template(fault="its tags are nested too deeply")
    faults = [f"the {tag} tag is not allowed" for tag in found.tags if tag in REFUSED_TAGS]
    faults += [f"there is no filter {summary(f)}" for f in found.filters if f not in FILTERS]
    return Template(tuple(found.globals), "; ".join(faults) or None)
