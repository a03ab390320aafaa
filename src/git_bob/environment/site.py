"""Where set-up and builds run."""

from collections.abc import Mapping
from enum import Enum, auto
from pathlib import Path
from typing import Protocol

from git_bob.core.forge import Change
from git_bob.ecosystems.project import Project
from git_bob.sandbox.process import CommandResult


class Access(Enum):
    """What a command may do beside reading. With the network, it may also write to the environment."""

    NONE = auto()
    WRITE = auto()
    NETWORK = auto()


class Export(Protocol):
    """Fresh files of a tree in `root`. They last as long as the job."""

    @property
    def root(self) -> Path: ...

    def made(self) -> list[str]:
        """The topmost paths that git does not track."""

    def install(self, command: str) -> CommandResult:
        """Run a command with the network, and let it write to the environment."""

    def build(self, command: str, products: Mapping[Path, Path]) -> CommandResult:
        """Run a command without the network, after copying earlier products to their places in the tree."""


class Site(Protocol):
    """A repository's trees, and a sandbox in which a tree stands at the path `checkout`."""

    @property
    def checkout(self) -> Path: ...

    def project(self, tree: str) -> Project:
        """The files of a tree or commit."""

    def changes(self, old: str, new: str) -> list[Change]:
        """The paths that differ between two trees or commits."""

    def export(self, tree: str) -> Export:
        """The files of a tree or commit, on disk."""

    def mounts(self) -> dict[Path, Path]:
        """What commands can read beside a tree: each place with its source."""

    def run_aside(self, command: str, access: Access) -> tuple[CommandResult, Path]:
        """Run a command in a new folder, where nothing of the repository's or the model's can sway it."""

    def note(self, text: str) -> None:
        """Add a sentence to the report."""
