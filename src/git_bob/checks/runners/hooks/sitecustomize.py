"""Hooks into unittest once a program imports it. Python loads this file at its start, so it imports little."""

from __future__ import annotations

import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

_FOLDER = __file__.rpartition("/")[0]


class _RunnerLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        # Else the program has replaced its path, and unittest runs as it is.
        if _FOLDER in sys.path:
            from git_bob_unittest import install

            install(module.TextTestRunner)


class _Finder:
    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name != "unittest.runner":
            return None
        spec = PathFinder.find_spec(name, list(sys.modules["unittest"].__path__))
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _RunnerLoader(name, spec.loader.path)
        return spec


def _run_the_shadowed_file() -> None:
    """The project or the system may have a `sitecustomize` too."""
    spec = PathFinder.find_spec("sitecustomize", [folder for folder in sys.path if folder != _FOLDER])
    if spec and spec.loader:
        module = ModuleType(spec.name)
        module.__file__ = spec.origin
        spec.loader.exec_module(module)


sys.meta_path.insert(0, _Finder())
_run_the_shadowed_file()
