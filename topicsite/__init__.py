"""Topicsite in Python: `import topicsite` gives every public name. None needs Django. See docs/python.md."""

from typing import Any

from topicsite import packages


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return __dir__()
    for package in () if name.startswith("_") else packages.load():
        if name in package.__all__:
            return getattr(package, name)
    raise AttributeError(f"module 'topicsite' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(name for package in packages.load() for name in package.__all__)
