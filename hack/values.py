"""The schema of the chart's values. Platform and tenant settings come from the product's models."""

from agentpackage.core.data import Json, without
from agentpackage.core.schema import draft_07, schema_of
from agentpackage.embedded.tenant import RUN_SCOPES, Key, Tenant
from agentpackage.resources.platform import PlatformSpec

TEXT, FLAG, OPEN = {"type": "string"}, {"type": "boolean"}, {"type": "object"}
TEXTS = {"type": "array", "items": TEXT}
OBJECTS = {"type": "array", "items": OPEN}
LABELS = {"type": "object", "additionalProperties": TEXT}
# Of Secrets or ConfigMaps. Each becomes part of a path.
NAMES = {
    "type": "array",
    "items": {**TEXT, "pattern": "^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"},
    "uniqueItems": True,
}
# As Prometheus reads it.
DURATION = {**TEXT, "pattern": "^([0-9]+w)?([0-9]+d)?([0-9]+h)?([0-9]+m)?([0-9]+s)?$"}
POD = {
    "resources": OPEN,
    "podLabels": LABELS,
    "podAnnotations": LABELS,
    "podSecurityContext": OPEN,
    "securityContext": OPEN,
    "extraEnv": OBJECTS,
    "extraVolumes": OBJECTS,
    "extraVolumeMounts": OBJECTS,
    "priorityClassName": TEXT,
    "nodeSelector": LABELS,
    "tolerations": OBJECTS,
    "affinity": OPEN,
}


def _closed(**properties: Json) -> Json:
    return {"type": "object", "additionalProperties": False, "properties": properties}


def _or_empty(schema: Json) -> Json:
    return {"if": {"minProperties": 1}, "then": schema, **OPEN}


def values_schema() -> Json:
    platform = without(draft_07(schema_of(PlatformSpec)), "$schema")["properties"]
    vendors = {name: _or_empty(platform[name]) for name in ("outermind", "kindgi")}
    key = without(schema_of(Key)["properties"], "token", "tokenFile")
    # The operator's key declares agents. Starting a run, or approving its calls, takes another.
    scopes = key["scopes"]["items"]
    scopes["enum"] = [scope for scope in scopes["enum"] if scope not in RUN_SCOPES]
    root = _closed(
        image=_closed(
            repository=TEXT,
            tag=TEXT,
            digest={**TEXT, "pattern": "^(sha256:[0-9a-f]{64})?$"},
            pullPolicy={"enum": ["Always", "IfNotPresent", "Never"]},
            pullSecrets=TEXTS,
        ),
        openShift=FLAG,
        proxy=_closed(url={**TEXT, "pattern": "^(https?://.+)?$"}, noProxy=TEXTS),
        operator=_closed(
            replicas={"type": "integer", "minimum": 0},
            logLevel={"enum": ["debug", "info", "warning", "error"]},
            topologySpreadConstraints=OBJECTS,
            **POD,
        ),
        platform=_closed(create=FLAG, **(platform | vendors)),
        embedded=_closed(
            enabled=FLAG,
            runsAgents=FLAG,
            database=_closed(urlSecret=_closed(name=TEXT, key=TEXT)),
            replicas={"type": "integer", "minimum": 0},
            topologySpreadConstraints=OBJECTS,
            storage=_closed(size=TEXT, className=TEXT),
            secrets=NAMES,
            configMaps=NAMES,
            key=_closed(**key),
            tenant=without(schema_of(Tenant), "required"),
            **POD,
        ),
        web=_closed(
            enabled=FLAG,
            url={**TEXT, "pattern": "^(https?://[^/?#@]+/?)?$"},
            oidc=_closed(
                **dict.fromkeys(("issuer", "clientId", "caBundle"), TEXT),
                **dict.fromkeys(
                    ("usernameClaim", "usernamePrefix", "groupsClaim", "groupsPrefix"), TEXT
                ),
                clientSecret=_closed(name=TEXT, key=TEXT),
                scopes=TEXTS,
            ),
            ingress=_closed(enabled=FLAG, className=TEXT, annotations=LABELS, tlsSecret=TEXT),
            sessionMinutes={"type": "integer", "minimum": 1},
            replicas={"type": "integer", "minimum": 0},
            topologySpreadConstraints=OBJECTS,
            **POD,
        ),
        crds=_closed(install=FLAG, agentsCategory=FLAG),
        admission=_closed(
            enabled=FLAG, gitOpsAccounts=TEXTS, requireNames=FLAG, restoreAccounts=TEXTS
        ),
        rbac=_closed(aggregate=FLAG),
        networkPolicy=_closed(
            enabled=FLAG,
            metricsFrom=OBJECTS,
            runsFrom=OBJECTS,
            runsEgress=OBJECTS,
            databaseEgress=OBJECTS,
            webFrom=OBJECTS,
        ),
        flowControl=_closed(enabled=FLAG),
        podDisruptionBudget=_closed(enabled=FLAG),
        serviceMonitor=_closed(enabled=FLAG, interval=TEXT, labels=LABELS),
        prometheusRule=_closed(
            enabled=FLAG,
            labels=LABELS,
            planWaitingFor=DURATION,
            runbookUrl={**TEXT, "pattern": r"^[^#{\s]*$"},
        ),
        grafanaDashboard=_closed(enabled=FLAG, labels=LABELS),
        # Helm passes these two to a chart that is a dependency.
        **{"global": OPEN, "enabled": FLAG},
    )
    return draft_07(root)
