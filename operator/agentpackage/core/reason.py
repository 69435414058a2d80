"""The reasons of the Ready condition."""

from enum import StrEnum


class Reason(StrEnum):
    SYNCED = "Synced"

    APPLYING = "Applying"
    PLATFORM_UNAVAILABLE = "PlatformUnavailable"
    DEPENDENCY_NOT_READY = "DependencyNotReady"
    TESTING = "Testing"

    AWAITING_APPROVAL = "AwaitingApproval"
    REJECTED = "Rejected"
    HELD_BY_PLATFORM = "HeldByPlatform"
    STOPPED = "Stopped"
    SUSPENDED = "Suspended"

    MISSING = "Missing"
    INVALID = "Invalid"
    CEILING_EXCEEDED = "CeilingExceeded"
    PREFLIGHT_FAILED = "PreflightFailed"
    TESTS_FAILED = "TestsFailed"
    UNAUTHORIZED = "Unauthorized"
    NAMESPACE_NOT_ALLOWED = "NamespaceNotAllowed"
    NAME_CONFLICT = "NameConflict"
    VERSION_CONFLICT = "VersionConflict"
    NOT_CONVERGING = "NotConverging"


# The operator gets past these by itself.
PROGRESSING = frozenset(
    {Reason.APPLYING, Reason.PLATFORM_UNAVAILABLE, Reason.DEPENDENCY_NOT_READY, Reason.TESTING}
)
# A person chose these, or has yet to choose.
WAITING = frozenset(
    {Reason.AWAITING_APPROVAL, Reason.HELD_BY_PLATFORM, Reason.STOPPED, Reason.SUSPENDED}
)
# Something must be put right.
STALLED = frozenset(Reason) - PROGRESSING - WAITING - {Reason.SYNCED}

# The reason of the Drifted and Running conditions when the platform could not be asked.
CHECK_FAILED = "CheckFailed"
# Those of the Runnable condition for an agent that is meant to run, and would not.
CANNOT_RUN = ("RunRefused", "NoModel")
