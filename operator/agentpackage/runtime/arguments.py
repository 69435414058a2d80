"""Checks a call's arguments against its tool's schema."""

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for
from referencing import Registry

from agentpackage.core.data import Json, join
from agentpackage.core.text import line

# With one of these, a short input can take very long.
SLOW_KEYWORDS = ('"pattern', '"uniqueItems"', '"$ref"')


def check_arguments(schema: Json, arguments: Json) -> dict[str, str]:
    """It has `error` unless they fit."""
    try:
        # With an empty registry, a remote $ref is never fetched.
        validator = validator_for(schema, default=Draft202012Validator)(schema, registry=Registry())
        error = best_match(validator.iter_errors(arguments))
    except Exception:  # The schema is another program's, and may be anything.
        return {"error": "they cannot be checked, since the tool's schema is not usable"}
    if error is None:
        return {}
    return {"error": line(f"{join('', *error.absolute_path) or 'arguments'}: {error.message}")}
