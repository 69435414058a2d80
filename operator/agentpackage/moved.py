"""Keeps the imports of earlier releases working, for modules that have since moved."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType


@dataclass(frozen=True)
class Move:
    # The modules that now hold its contents.
    homes: str
    # Old names, with the new ones.
    renamed: Mapping[str, str] = field(default_factory=dict)


MOVED = {
    "controller.kube": Move("kube.client kube.errors"),
    "controller.lease": Move("kube.lease"),
}


class _Importer:
    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        package, _dot, rest = name.partition(".")
        is_moved = package == __package__ and rest in MOVED
        return ModuleSpec(name, self, loader_state=MOVED[rest]) if is_moved else None  # type: ignore[arg-type]

    def create_module(self, _spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__
        move: Move = module.__spec__.loader_state
        names = vars(module)
        for home in reversed(move.homes.split()):
            found = vars(import_module(f"{__package__}.{home}"))
            names |= {name: value for name, value in found.items() if not name.startswith("_")}
        names |= {old: names[new] for old, new in move.renamed.items()}


def install() -> None:
    sys.meta_path.append(_Importer())
