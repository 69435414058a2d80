"""Keeps the imports of earlier releases working, for modules that have since moved."""

import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any, cast


@dataclass(frozen=True)
class Move:
    # The modules that now hold its contents, with spaces between them.
    homes: str
    # Old names, with the new ones.
    renamed: Mapping[str, str] = field(default_factory=dict)


def _into(folder: str, names: str) -> dict[str, Move]:
    """Modules that went one folder down, under the same names."""
    parent = folder.rpartition(".")[0]
    return {f"{parent}.{name}": Move(f"{folder}.{name}") for name in names.split()}


MOVED = {
    **_into("cli.files", "convert findings inputs plan review schemas validate"),
    **_into("cli.platform", "remote catalog export"),
    **_into("cli.cluster", "approve status"),
    **_into("cli.serve", "servers logs"),
    **_into("embedded.outermind", "provisioning preflight"),
    **_into("embedded.kindgi", "publishing reading registry releases"),
    "cli.against": Move("cli.files.against.checkouts"),
    "cli.checks": Move("cli.files.validate", {"chosen": "extra_checks"}),
    "cli.plan_view": Move("cli.files.plan_view cli.changes"),
    "cli.cluster": Move("cli.cluster.selection"),
    "cli.cluster_commands": Move("cli.cluster.commands"),
    "cli.file_commands": Move("cli.files.commands"),
    "cli.server_commands": Move("cli.serve.commands"),
    "cli.terminal": Move("cli.output"),
    "cli.orders": Move("cli.cluster.requests", {"Order": "Request"}),
    **_into("controller.platforms", "keys"),
    **_into("controller.scheduling", "dispatcher queue"),
    **_into("controller.reconcile", "outcome tombstones"),
    "controller.switching_off": Move(
        "controller.reconcile.switching_off controller.reconcile.state core.switching_off"
    ),
    "controller.applying": Move("controller.reconcile.apply"),
    "controller.deleting": Move("controller.reconcile.delete"),
    "controller.entry": Move(
        "controller.cached", {"Entry": "CachedResource", "entry_of": "cached"}
    ),
    "controller.events": Move("kube.events controller.reconcile.transitions"),
    "controller.fleet": Move("controller.cache", {"Fleet": "Cache"}),
    "controller.hold": Move("controller.scheduling.lock", {"Hold": "AgentLock"}),
    "controller.kube": Move("kube.client kube.errors"),
    "controller.lease": Move("kube.lease"),
    "controller.memory": Move(
        "controller.reconcile.record resources.status", {"Memory": "AppliedState"}
    ),
    "controller.ownership": Move(
        "controller.reconcile.ownership", {"rival": "other_owner", "heir": "successor"}
    ),
    "controller.probing": Move("controller.platforms.health", {"Probes": "HealthChecks"}),
    "controller.proposal": Move(
        "controller.reconcile.plan controller.reconcile.observe controller.reconcile.state",
        {"manages": "is_ours"},
    ),
    "controller.reconcile": Move("controller.reconcile.reconciler"),
    "controller.report": Move("controller.reconcile.status"),
    "controller.schedule": Move("controller.scheduling.timing"),
    "controller.seat": Move(
        "controller.reconcile.access", {"Seat": "PlatformAccess", "take_seat": "access_for"}
    ),
    "controller.stopping": Move("controller.reconcile.stop"),
    "controller.tenants": Move(
        "controller.platforms.connections",
        {"Tenant": "PlatformConnection", "Tenants": "Connections"},
    ),
    "controller.turn": Move(
        "controller.reconcile.reconciliation controller.reconcile.context",
        {"Turn": "Reconciliation"},
    ),
    "controller.watches": Move("kube.watch"),
}


def forwarding(module: str) -> Callable[[str], object]:
    """A module `__getattr__` that finds the names of `module` where they are now.

    Where a package has taken the name of an old module, its `__init__` must set this itself.
    """
    move = MOVED[module.removeprefix(f"{__package__}.")]

    def find(name: str) -> object:
        # Python asks here before it imports a submodule, and importing a home might be circular.
        is_package = "__path__" in vars(sys.modules[module])
        if not (name.startswith("_") or (is_package and find_spec(f"{module}.{name}"))):
            for home in move.homes.split():
                with suppress(AttributeError):
                    return getattr(
                        import_module(f"{__package__}.{home}"), move.renamed.get(name, name)
                    )
        raise AttributeError(f"module {module!r} has no attribute {name!r}")

    return find


class _Importer:
    """Makes a stand-in for each moved module. It is last in `sys.meta_path`, so real files win."""

    def find_spec(self, fullname: str, *_: object, **__: object) -> ModuleSpec | None:
        package, _dot, rest = fullname.partition(".")
        return (
            ModuleSpec(fullname, cast(Any, self))
            if package == __package__ and rest in MOVED
            else None
        )

    def create_module(self, _spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = forwarding(module.__name__)


def install() -> None:
    sys.meta_path.append(_Importer())
