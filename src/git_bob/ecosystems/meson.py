"""Meson."""

import re

from git_bob.ecosystems.base import Ecosystem, Setup
from git_bob.ecosystems.cmake import CMake
from git_bob.ecosystems.project import Project

_DEFINES_A_TEST = re.compile(r"(?m)^\s*test\s*\(")
_TEST_OPTION = re.compile(r"""\boption\s*\(\s*'((?:(?:build|enable|with)[-_])?tests?)'\s*,\s*type\s*:\s*'(\w+)'""")
_ON = {"boolean": "true", "feature": "enabled"}


class Meson(Ecosystem):
    """Projects whose `meson.build` files define tests."""

    def recognise(self, project: Project) -> bool:
        # There Meson only builds a Python module, or is a second way to build the same tests.
        if not project.has("meson.build") or "mesonpy" in project.text("pyproject.toml") or CMake().recognise(project):
            return False
        return any(_DEFINES_A_TEST.search(project.text(path)) for path in project.matching(r"meson\.build$", "meson"))

    def provide(self, project: Project, setup: Setup) -> None:
        missing = [program for program in ("meson", "ninja") if not setup.has(program)]
        if missing and any("meson" in check for check in setup.checks):
            setup.run(f"pip install --quiet {' '.join(missing)}")

    def test(self, project: Project) -> list[str]:
        declared = _TEST_OPTION.findall(project.text("meson.options") + project.text("meson_options.txt"))
        options = "".join(f" -D{name}={_ON[kind]}" for name, kind in declared if kind in _ON)
        return [f'meson setup "$TMPDIR/build"{options} && meson test -C "$TMPDIR/build" --print-errorlogs']
