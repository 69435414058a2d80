"""Checks an output schema.

`problems` holds it to JSON Schema, draft 2020-12. `doubts` imitates the strict mode of Ajv, which
the platform compiles it with.
"""

from collections.abc import Iterator
from urllib.parse import urlsplit

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from agentpackage.core.data import Json, join, objects
from agentpackage.core.problem import Problem, invalid
from agentpackage.core.text import summary
from agentpackage.core.validation import did_you_mean

PATH = "output.schema"
DIALECT = "https://json-schema.org/draft/2020-12/schema"
# These keywords say something about one type, so strict mode wants that type to be named.
TYPED = {
    "object": "properties patternProperties additionalProperties unevaluatedProperties required "
    "propertyNames minProperties maxProperties dependentRequired dependentSchemas dependencies",
    "array": "items prefixItems unevaluatedItems contains minContains maxContains minItems "
    "maxItems uniqueItems",
    "string": "minLength maxLength pattern",
    "number": "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf",
}
TYPE_OF = {keyword: kind for kind, keywords in TYPED.items() for keyword in keywords.split()}
# The schemas under these describe the same value as their parent, and inherit its type.
IN_PLACE = ("allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas")
UNTYPED = (
    "$schema $id $ref $defs $anchor $dynamicAnchor $dynamicRef $vocabulary $comment definitions "
    "type enum const format nullable title description default examples deprecated readOnly "
    "writeOnly contentEncoding contentMediaType contentSchema formatMinimum formatMaximum "
    "formatExclusiveMinimum formatExclusiveMaximum x-kindgi-tunable"
)
KEYWORDS = (*TYPE_OF, *IN_PLACE, *UNTYPED.split())
FORMATS = """
    binary byte date date-time double duration email float hostname int32 int64 ipv4 ipv6
    iso-date-time iso-time json-pointer json-pointer-uri-fragment password regex
    relative-json-pointer time uri uri-reference uri-template url uuid
""".split()  # noqa: SIM905


def problems(schema: dict[str, Json]) -> list[Problem]:
    if error := best_match(
        Draft202012Validator(Draft202012Validator.META_SCHEMA).iter_errors(schema)
    ):
        message = f"is not valid JSON Schema (draft 2020-12): {summary(error.message)}"
        return [invalid(join(PATH, *error.absolute_path), message)]
    if schema.get("$schema", DIALECT).rstrip("#") != DIALECT:
        return [invalid(f"{PATH}.$schema", f"must be {DIALECT}, or left out")]
    paths = {id(node): path for path, node in objects(schema, PATH)}
    if faults := list(_unusable_ids(schema, paths)):
        return faults
    # The registry is empty, so a reference to another host is refused and never fetched.
    # Crawled once, or each reference to an anchor would search the whole schema again.
    root = DRAFT202012.create_resource(schema)
    resolver = Registry().with_resource(root.id() or "", root).crawl().resolver(root.id() or "")
    return list(_dangling_references(schema, paths, resolver))


def doubts(schema: dict[str, Json]) -> list[Problem]:
    """Of a schema that has no `problems`."""
    paths = {id(node): path for path, node in objects(schema, PATH)}
    return list(_strictly(schema, paths, inherited={}))


def _unusable_ids(node: Json, paths: dict[int, str]) -> Iterator[Problem]:
    try:
        urlsplit(node.get("$id", ""))
    except ValueError:
        yield invalid(f"{paths[id(node)]}.$id", "must be a URI")
    for child in DRAFT202012.subresources_of(node):
        if isinstance(child, dict):
            yield from _unusable_ids(child, paths)


def _dangling_references(node: Json, paths: dict[int, str], resolver: Json) -> Iterator[Problem]:
    try:
        resolver.lookup(node.get("$ref", "#"))
    except (Unresolvable, ValueError, TypeError):
        yield invalid(f"{paths[id(node)]}.$ref", "must point to a place inside this schema")
    for child in DRAFT202012.subresources_of(node):
        if isinstance(child, dict):
            inner = resolver.in_subresource(DRAFT202012.create_resource(child))
            yield from _dangling_references(child, paths, inner)


def _strictly(node: Json, paths: dict[int, str], inherited: Json) -> Iterator[Problem]:
    path = paths[id(node)]
    known = {
        "type": node.get("type", inherited.get("type", [])),
        "properties": inherited.get("properties", {}) | node.get("properties", {}),
    }
    yield from _vocabulary(node, path)
    yield from _shape(node, path, known)
    for child in DRAFT202012.subresources_of(node):
        if isinstance(child, dict):
            keyword = paths[id(child)].removeprefix(f"{path}.").replace("[", ".").split(".")[0]
            yield from _strictly(child, paths, known if keyword in IN_PLACE else {})


def _vocabulary(node: Json, path: str) -> Iterator[Problem]:
    for keyword in node:
        if keyword not in KEYWORDS:
            hint = did_you_mean(keyword, KEYWORDS)
            yield invalid(join(path, keyword), f"is not a keyword that the platform knows{hint}")
    if "format" in node and node["format"] not in FORMATS:
        hint = did_you_mean(node["format"], FORMATS)
        yield invalid(f"{path}.format", f"is not a format that the platform knows{hint}")


def _shape(node: Json, path: str, known: Json) -> Iterator[Problem]:
    named = known["type"] if isinstance(known["type"], list) else [known["type"]]
    types = {"number" if kind == "integer" else kind for kind in named}
    for kind, keyword in {TYPE_OF[k]: k for k in node if k in TYPE_OF}.items():
        if kind not in types:
            yield invalid(path, f"needs `type: {kind}`, because it has {keyword}")
    for index, name in enumerate(node.get("required", [])):
        if name not in known["properties"]:
            yield invalid(
                join(path, "required", index), f"names {summary(name)}, which is not in properties"
            )
    size = len(node.get("prefixItems", []))
    is_closed = node.get("items") is False or node.get("maxItems") == size
    if size and not (is_closed and node.get("minItems") == size):
        yield invalid(f"{path}.prefixItems", f"needs minItems and maxItems of {size} beside it")
