"""Renders instructions as Kindgi's liquidjs does. A filter that we do not match is refused."""

import json
import math
import operator
from collections.abc import Callable

from liquid import Environment, StrictDefaultUndefined
from liquid.exceptions import LiquidError, UndefinedError, UnknownFilterError

from agentpackage.core.data import Json, whole
from agentpackage.core.text import line
from agentpackage.kindgi.template import REFUSED_TAGS

# python-liquid's own, which a test holds against the vendor's.
SAME = """
    append compact concat default downcase escape first join last lstrip map prepend remove
    remove_first replace replace_first reverse rstrip size slice sort strip strip_newlines truncate
    uniq upcase capitalize where
""".split()  # noqa: SIM905
# JavaScript has one kind of number, so 7 divided by 2 is 3.5, and 4 times 0.5 is 2.
ARITHMETIC: dict[str, Callable[..., float]] = {
    "abs": abs,
    "at_least": max,
    "at_most": min,
    "ceil": math.ceil,
    "divided_by": operator.truediv,
    "floor": math.floor,
    "minus": operator.sub,
    "modulo": operator.mod,
    "plus": operator.add,
    "times": operator.mul,
}


class _Dialect(Environment):
    logical_not_operator = True
    keyword_assignment = True
    # It would drop a block that holds only white space, which liquidjs keeps.
    suppress_blank_control_flow_blocks = False
    output_stream_limit = 2**20


def _on_numbers(compute: Callable[..., float]) -> Callable[..., float]:
    return lambda *values: whole(float(compute(*map(float, values))))


def _split(text: Json, separator: str) -> list[str]:
    parts = str(text).split(separator) if separator else list(str(text))
    while parts and not parts[-1]:
        parts.pop()
    return parts


def _dialect() -> Environment:
    dialect = _Dialect(undefined=StrictDefaultUndefined)
    dialect.filters = {name: dialect.filters[name] for name in SAME}
    dialect.filters |= {name: _on_numbers(compute) for name, compute in ARITHMETIC.items()}
    dialect.filters["split"] = _split
    dialect.filters["json"] = lambda v: json.dumps(v, ensure_ascii=False, separators=(",", ":"))
    for tag in REFUSED_TAGS:
        del dialect.tags[tag]
    return dialect


DIALECT = _dialect()


def render(template: str, variables: dict[str, Json]) -> dict[str, Json]:
    try:
        return {"text": DIALECT.from_string(template).render(variables)}
    except UndefinedError as error:
        return {"error": line(str(error.message)), "code": "missing-parameter"}
    except UnknownFilterError as error:
        return {"error": f"{line(str(error.message))}, on this platform"}
    except LiquidError as error:
        return {"error": line(str(error.message))}
