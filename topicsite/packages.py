"""Topicsite's other two packages. Their names are so common that a user's own file often has one."""

import sys
from collections.abc import Callable
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType
from typing import Any

import lazy_loader

NAMES = ("annotation", "analysis")
_BESIDE = Path(__file__).resolve().parent.parent


def load() -> list[ModuleType]:
    """Import both from beside this package, even where a script's folder has an `analysis.py`."""
    for name in NAMES:
        if name not in sys.modules:
            spec = PathFinder.find_spec(name, [str(_BESIDE)])
            assert spec and spec.loader  # noqa: PT018
            module = module_from_spec(spec)
            spec.loader.exec_module(module)
            sys.modules.setdefault(name, module)
        elif _is_foreign(place := getattr(sys.modules[name], "__file__", None) or sys.modules[name]):
            raise ImportError(_clash(name, place))
    return [sys.modules[name] for name in NAMES]


def public_names(package: str, file: str) -> tuple[Callable[[str], Any], Callable[[], list[str]], list[str]]:
    """A package's `__getattr__`, `__dir__` and `__all__`, from the imports of its stub file."""
    find, listed, names = lazy_loader.attach_stub(package, file)

    def find_or_explain(name: str) -> Any:
        is_unknown = name not in names and not PathFinder.find_spec(name, [str(Path(file).parent)])
        if is_unknown and not name.startswith("_") and (place := _hidden_module(package)):
            raise ImportError(_clash(package, place))
        return find(name)

    return find_or_explain, listed, names


def _hidden_module(name: str) -> str | None:
    """The user's module that `import name` would have found, unless it is the running script."""
    found = PathFinder.find_spec(name) if name in NAMES else None
    place = found.origin if found else None
    is_script = place == getattr(sys.modules["__main__"], "__file__", None)
    return place if place and _is_foreign(place) and not is_script else None


def _is_foreign(place: object) -> bool:
    return Path(str(place)).resolve().parent.parent != _BESIDE


def _clash(name: str, place: object) -> str:
    return f"Topicsite has a package named {name}, so {place} cannot be imported beside it. Rename that one."
