"""Checks a package against the schema that its tenant serves, which may be stricter than ours."""

import re
from collections.abc import Iterator

from jsonschema import Draft7Validator
from referencing import Registry
from referencing.exceptions import Unresolvable

from agentpackage.core.data import Json, join
from agentpackage.core.problem import Problem, invalid
from agentpackage.core.text import summary


def validator(schema: Json) -> Draft7Validator | None:
    """None for a schema that cannot be used."""
    if not isinstance(schema, dict) or not Draft7Validator(Draft7Validator.META_SCHEMA).is_valid(
        schema
    ):
        return None
    # With an empty registry, a remote $ref is never fetched.
    return Draft7Validator(schema, registry=Registry())


def violations(validator: Draft7Validator, document: Json) -> Iterator[Problem]:
    try:
        for error in validator.iter_errors(document):
            rule = f"{error.validator} {summary(error.validator_value)}"
            detail = error.message if isinstance(error.instance, dict) else f"it fails {rule}"
            message = f"is refused by the tenant's schema: {detail}"
            yield invalid(join("", *error.absolute_path), message)
    except (Unresolvable, re.error):
        return
