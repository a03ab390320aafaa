"""What ecosystems and `setup` install with."""

import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from git_bob.core.errors import ToolError
from git_bob.core.log import log
from git_bob.core.markdown import code
from git_bob.core.text import error_line, one_line, some
from git_bob.ecosystems.base import Python
from git_bob.environment import python
from git_bob.environment.site import Access, Export, Site
from git_bob.environment.state import Environment, products_in
from git_bob.sandbox import host
from git_bob.sandbox.process import CommandResult


@dataclass(frozen=True)
class Step:
    """A set-up command that ran in the tree, and the untracked paths that were new after it."""

    command: str
    result: CommandResult
    made: frozenset[str]
    optional: bool


class Installer:
    """The `Setup` of ecosystems. Its commands run in one export of the tree `origin`, whose code is trusted."""

    def __init__(self, site: Site, environment: Environment, origin: str, checks: Sequence[str]) -> None:
        self.site = site
        self.environment = environment
        self.origin = origin
        self.checks = checks
        self.steps: list[Step] = []
        # What could not be fetched: the name of a wheel, or an error.
        self.misses: list[str] = []
        self._mounts_before = site.mounts()
        self._inspected: tuple[int, Python] | None = None

    @property
    def folder(self) -> Path:
        return self.environment.folder

    @cached_property
    def export(self) -> Export:
        """The tree in which commands run."""
        return self.site.export(self.origin)

    def made(self) -> list[str]:
        """The topmost paths that commands have added to the tree."""
        return [name for name in self.export.made() if Path(name) not in self._mounts_before]

    def run(self, command: str, optional: bool = False) -> bool:
        self._begin(command)
        before = self.made()
        result = self.export.install(command)
        self.steps.append(Step(command, result, frozenset(self.made()).difference(before), optional))
        if not result.passed:
            log.warning("%s", result.output)
        return result.passed

    def fetch(self, command: str) -> bool:
        self._begin(command)
        result, _ = self.site.run_aside(command, Access.NETWORK)
        if not result.passed:
            log.warning("%s", result.output)
            self.misses.append(error_in(result))
            self.note(f"A package could not be installed: {code(error_in(result))}")
        return result.passed

    def ask(self, command: str) -> str:
        result, _ = self.site.run_aside(command, Access.NONE)
        return result.output.strip() if result.passed else ""

    def built_by(self, pattern: str) -> list[str]:
        made = {name for step in self.steps if re.search(pattern, step.command) for name in step.made}
        if not made:
            return []
        visible = [name for name in sorted(made) if "/." not in f"/{name}"]
        return [place.as_posix() for place in products_in(self.export.root, visible)]

    def has(self, program: str) -> bool:
        return self._find(program) is not None

    def is_mounted(self, path: str) -> bool:
        return Path(path) in self.site.mounts()

    def mount(self, path: str, source: Path) -> None:
        # A link would be followed outside the sandbox.
        if source.resolve().is_relative_to(self.folder):
            self.environment.mounts = self.environment.mounts | {Path(path): source}
            self.environment.version += 1

    def add_to_path(self, folder: Path) -> None:
        python.begin(self.site, self.environment)
        self.environment.program_folders.append(folder)
        prefix = folder.parent
        if not prefix.is_relative_to(self.folder) and host.may_show(prefix):
            self.environment.mounts[prefix] = prefix

    def set_variable(self, name: str, value: str) -> None:
        self.environment.own_variables[name] = value

    def before_commands(self, script: str) -> None:
        self.environment.before_commands += f"{script}\n"

    def python(self) -> Python:
        if self._inspected is None or self._inspected[0] != self.environment.version:
            self._inspected = (self.environment.version, python.inspect(self.site)[0])
        return self._inspected[1]

    def use_python(self, interpreter: str) -> None:
        self._inspected = None
        python.create(self.site, self.environment, interpreter)

    def import_from(self, folder: str) -> None:
        if folder not in self.environment.import_folders:
            self.environment.import_folders.append(folder)

    def install_wheels(self, requirements: list[str]) -> None:
        names = ["".join(requirement.split()) for requirement in requirements]
        try:
            python.install_wheels(self.site, self.environment, names)
        except ToolError as error:
            log.warning("%s", error)
            reason = error_in(CommandResult(1, str(error), 0))
            self.misses += names
            self.note(f"The change needs {some(map(code, names))}, which did not install from wheels: {code(reason)}")

    def note(self, text: str) -> None:
        self.site.note(text)

    def _begin(self, command: str) -> None:
        log.info("Set-up: %s", one_line(command))
        self._inspected = None
        python.begin(self.site, self.environment)
        # `corepack enable` writes beside the `corepack` that it finds on PATH.
        link = self.environment.global_prefix / "bin/corepack"
        corepack = self._find("corepack")
        if corepack and not self.steps and not link.is_symlink():
            link.symlink_to(corepack)

    def _find(self, program: str) -> str | None:
        variables = host.variables(network=False) | self.environment.variables()
        return shutil.which(program, path=variables["PATH"])


def error_in(result: CommandResult) -> str:
    """The line of a failed command's output that most likely names the cause."""
    if result.code is None:
        return "it ran out of time"
    return error_line(result.output) or f"exit code {result.code}"
