"""Programs from PyPI that the bot runs for a project, such as its formatter. They stay apart from its packages."""

import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from git_bob.environment.installer import error_in
from git_bob.environment.shell import Shell
from git_bob.environment.shell_site import SETUP_SECONDS
from git_bob.sandbox import choice as sandbox
from git_bob.sandbox import host
from git_bob.sandbox.process import CommandResult
from git_bob.sandbox.spec import CommandSpec
from git_bob.workspace.export import Export


class Programs:
    """Installs programs into `folder` when they are first needed, and lets commands find them."""

    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self.folder = shell.tree.folder / "programs"
        self._bins: list[Path] = []
        self._problems: dict[str, str] = {}

    def provide_for_project(self, requirement: str) -> str:
        """As `provide`, but the project's own copy of the program will do."""
        if shutil.which(_name_in(requirement), path=self._path(self._shell.environment.variables())):
            return ""
        return self.provide(requirement)

    def provide(self, requirement: str) -> str:
        """Install a package unless the machine has the program of its name. Gives the reason if that fails."""
        name = _name_in(requirement)
        if name in self._problems:
            return self._problems[name]
        if shutil.which(name, path=self._path({})):
            return ""
        prefix = self.folder / name
        python = [sys.executable, "-I", "-m"]
        create = shlex.join([*python, "venv", "--without-pip", str(prefix)])
        install = shlex.join([*python, "pip", "--python", str(prefix), "install", "--quiet", requirement])
        result = self.fetch(f"{create} && {install}", Path(tempfile.mkdtemp(dir=self._shell.repository.scratch)))
        if result.passed:
            self._bins.append(prefix / "bin")
            return ""
        self._problems[name] = f"it did not install: {error_in(result)}"
        return self._problems[name]

    def fetch(self, command: str, files: Path) -> CommandResult:
        """Run a command with the network, among trusted files. It gets nothing that the model has installed."""
        self.folder.mkdir(exist_ok=True)
        tmp = Path(tempfile.mkdtemp(dir=self._shell.repository.scratch))
        spec = CommandSpec(files, tmp, writable=(self.folder,), network=True, variables={"PATH": self._path({})})
        return sandbox.run(self._shell.confinement.sandbox, command, spec, SETUP_SECONDS)

    def spec(self, export: Export) -> CommandSpec:
        """Say what a command in an export is given: what checks get, and these programs after the project's own."""
        spec = self._shell.spec(export, {})
        mounts = dict(spec.mounts)
        if self.folder.exists():
            mounts[self.folder] = self.folder
        return replace(spec, mounts=mounts, variables={**spec.variables, "PATH": self._path(spec.variables)})

    def _path(self, variables: Mapping[str, str]) -> str:
        path = variables.get("PATH") or host.variables(network=False)["PATH"]
        return os.pathsep.join([path, *map(str, self._bins)])


def _name_in(requirement: str) -> str:
    return requirement.partition("==")[0]
