"""One thing that is wrong with a document, or worth a warning."""

from dataclasses import dataclass
from enum import StrEnum


class Stage(StrEnum):
    VALIDATION = "Validation"
    CEILING = "Ceiling"
    PREFLIGHT = "Preflight"


@dataclass(frozen=True, slots=True)
class Problem:
    code: str
    path: str
    message: str
    stage: Stage = Stage.VALIDATION

    def __str__(self) -> str:
        return f"{self.path}: {self.message}" if self.path else self.message

    def wire(self) -> dict[str, str]:
        return {"code": self.code, "path": self.path, "message": self.message}


def invalid(path: str, message: str) -> Problem:
    return Problem("invalid_field", path, message)


def unknown(path: str, hint: str = "") -> Problem:
    return Problem("unknown_field", path, f"is not a known field{hint}")


def missing(path: str, message: str = "is required") -> Problem:
    return Problem("missing_field", path, message)


def preflight(code: str, path: str, message: str) -> Problem:
    return Problem(code, path, message, Stage.PREFLIGHT)
