"""Describes the routes. They parse their own bodies, for the vendors' limits and error shapes,
so FastAPI learns of each route's parts from here."""

import re
from collections.abc import Sequence

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from pydantic import TypeAdapter

from agentpackage.core.data import Json
from agentpackage.embedded.routes import shapes
from agentpackage.embedded.routes.route import Route


def describe(app: FastAPI, routes: Sequence[Route]) -> Json:
    document = get_openapi(
        title=app.title, version=app.version, summary=app.summary, routes=app.routes
    )
    types = {shapes.Error, *(kind for r in routes for kind in (r.reply, r.body) if kind)}
    found, shared = TypeAdapter.json_schemas(
        [(kind, "validation", TypeAdapter(kind)) for kind in sorted(types, key=str)],
        ref_template="#/components/schemas/{model}",
    )
    content = {kind: {"application/json": {"schema": one}} for (kind, _), one in found.items()}
    for route in routes:
        document["paths"][route.path][route.method.lower()] |= _operation(route, content)
    bearer = {"key": {"type": "http", "scheme": "bearer"}}
    return document | {"components": {"schemas": shared["$defs"], "securitySchemes": bearer}}


def _operation(route: Route, content: dict[Json, Json]) -> Json:
    starts_run = (route.method, route.path) == ("POST", "/v1/runs")
    in_path = dict.fromkeys(re.findall(r"{(\w+)}", route.path), "Percent-encoded, with any slash.")
    places = {"path": in_path, "query": route.query, "header": route.headers}
    parameters = [
        {"name": name, "in": place, "description": about, "required": place == "path"}
        | {"schema": {"type": "string"}}
        for place, named in places.items()
        for name, about in named.items()
    ]
    done = {"description": "It is done.", "content": content[route.reply]}
    responses = {str(route.status): done} | ({"202": done} if starts_run else {})
    responses["default"] = {"description": "It is refused.", "content": content[shapes.Error]}
    body = {"requestBody": {"required": True, "content": content[route.body]}} if route.body else {}
    return {"parameters": parameters, "responses": responses, "security": [{"key": []}], **body}
