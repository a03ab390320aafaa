"""What an ecosystem offers, and what it is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from git_bob.ecosystems.project import Project


@dataclass(frozen=True)
class Build:
    """A command that compiles a tree without the network, and leaves its results in that tree.

    Changes to the paths that the regular expression `ignores` finds need no new build. `renews` names the paths that
    the install has made, and that this makes again. `lenient` takes the place of a command that fails before any
    change. It goes on past errors, for tests that may do without what is then missing.
    """

    command: str
    ignores: str = ""
    renews: frozenset[str] = frozenset()
    lenient: str = ""


@dataclass(frozen=True)
class Python:
    """The interpreter that commands get, and its packages' versions. Without one, `version` is empty.

    `local` names the packages that were installed from a folder.
    """

    version: str
    packages: dict[str, str]
    local: frozenset[str] = frozenset()


class Setup(Protocol):
    """The environment of one job, while it is being set up."""

    @property
    def folder(self) -> Path:
        """Where to install programs. It lasts for the job, and is read-only afterwards."""

    @property
    def checks(self) -> Sequence[str]:
        """The commands that will test the project."""

    def run(self, command: str, optional: bool = False) -> bool:
        """Run a command with the network, in a tree of trusted code. A failure is reported, unless it is `optional`."""

    def fetch(self, command: str) -> bool:
        """Run a command with the network, in a folder that holds nothing of the repository."""

    def ask(self, command: str) -> str:
        """What a command prints, without the network. Nothing if it fails."""

    def built_by(self, pattern: str) -> list[str]:
        """The untracked paths that were left in the tree by the commands in which a regular expression is found.

        Installed packages, caches and hidden paths are not among them.
        """

    def has(self, program: str) -> bool:
        """Whether a program is on the commands' `PATH`."""

    def is_mounted(self, path: str) -> bool:
        """Whether commands find something installed at a path of the tree, such as `node_modules`."""

    def mount(self, path: str, source: Path) -> None:
        """Let commands find a part of `folder` at a path of the tree."""

    def add_to_path(self, folder: Path) -> None:
        """Put a folder of programs on the commands' `PATH`."""

    def set_variable(self, name: str, value: str) -> None:
        """Give commands a variable."""

    def before_commands(self, script: str) -> None:
        """Have some shell code come before each build, check and command of the model. Their `$TMPDIR` is their own."""

    def python(self) -> Python:
        """The interpreter as it is now."""

    def use_python(self, interpreter: str) -> None:
        """Make the job's Python environment anew, on top of an interpreter and its packages."""

    def import_from(self, folder: str) -> None:
        """Let Python find the packages in a folder of the tree before any installed copy."""

    def install_wheels(self, requirements: list[str]) -> None:
        """Install Python packages by name and version, so that none of their code runs with the network."""

    def note(self, text: str) -> None:
        """Add a sentence to the report."""


class Ecosystem(Protocol):
    """One kind of project. A subclass needs `recognise`, and those of the others that it has a use for."""

    def recognise(self, project: Project) -> bool:
        """Whether a tree holds such a project."""

    def provide(self, project: Project, setup: Setup) -> None:
        """Supply the interpreter or package manager. This also comes before a configured `setup`."""
        return

    def install(self, project: Project, setup: Setup) -> None:
        """Install the missing dependencies. A configured `setup` replaces this."""
        return

    def add(self, old: Project, new: Project, setup: Setup, upgrade: bool) -> None:
        """Install what `new` needs and `old` did not. Without `upgrade`, what is installed keeps its version.

        `new` is not trusted: take only names and versions from it, and run no package's code.
        """
        return

    def versions(self, project: Project) -> dict[str, str]:
        """What a tree says of each package's version, if an environment can hold only one."""
        return {}

    def build(self, project: Project, setup: Setup) -> list[Build]:
        """What each side of a change must build before its tests run."""
        return []

    def test(self, project: Project) -> list[str]:
        """The commands that run the tests. Configured `checks` replace them."""
        return []
