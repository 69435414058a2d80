"""A model's JSON Schema, self-contained, in the subset that every consumer of ours shares."""

from collections.abc import Callable
from functools import cache

from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import core_schema

from agentpackage.core.data import Json, without
from agentpackage.core.model import UNIQUE_BY, Model


class _Generator(GenerateJsonSchema):
    def nullable_schema(self, schema: core_schema.NullableSchema) -> Json:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> Json:
        inner, default = self.generate_inner(schema["schema"]), schema.get("default")
        return {**inner, "default": default} if isinstance(default, str | int | float) else inner


@cache
def schema_of(model: type[Model]) -> Json:
    root = model.model_json_schema(schema_generator=_Generator)

    def inline(node: Json) -> Json:
        if "$ref" in node:
            node = {**root["$defs"][node["$ref"].rpartition("/")[2]], **node}
        return map_children(without(node, "$ref", "$defs", "title"), inline)

    return inline(root)


def draft_07(schema: Json) -> Json:
    """For editors and other validators, which do not know our marker."""

    def standard(node: Json) -> Json:
        return map_children(without(node, UNIQUE_BY), standard)

    return {"$schema": "http://json-schema.org/draft-07/schema#", **standard(schema)}


def map_children(node: Json, convert: Callable[[Json], Json]) -> Json:
    """A copy of a schema with `convert` applied to each schema directly inside it."""
    node = dict(node)
    if "properties" in node:
        node["properties"] = {name: convert(child) for name, child in node["properties"].items()}
    if "oneOf" in node:
        node["oneOf"] = [convert(arm) for arm in node["oneOf"]]
    for keyword in ("items", "additionalProperties"):
        if isinstance(node.get(keyword), dict):
            node[keyword] = convert(node[keyword])
    return node


def object_arm(node: Json) -> Json:
    """The schema itself or, for a plain value or an object, the object's schema."""
    return next((arm for arm in node.get("oneOf", ()) if arm.get("type") == "object"), node)
