"""Setting a workspace up: its trees and its sandbox, as the environment takes them."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from git_bob.core.forge import Change
from git_bob.ecosystems.base import Python
from git_bob.ecosystems.project import Project
from git_bob.environment import python
from git_bob.environment.setup import Preparation
from git_bob.environment.site import Access
from git_bob.sandbox import choice as sandbox
from git_bob.sandbox.process import CommandResult
from git_bob.sandbox.scene import Scene
from git_bob.workspace.tree import Tree
from git_bob.workspace.workspace import Workspace

SETUP_SECONDS = 900


def prepare(workspace: Workspace) -> str:
    """Run the set-up, once. Gives what the model should know about a step that failed."""
    job = workspace.job
    if workspace.preparation or workspace.no_sandbox:
        return ""
    settings = job.settings
    preparation = Preparation(
        _Site(workspace), workspace.environment, workspace.origin, settings.setup, settings.checks
    )
    workspace.preparation = preparation
    with job.budget.clock(running=False):
        failures = preparation.run()
        preparation.follow(workspace.origin, workspace.commit)
    return failures


def begin(workspace: Workspace) -> None:
    """Make the job's Python environment, once."""
    python.begin(_Site(workspace), workspace.environment)


def installed_python(workspace: Workspace) -> Python:
    """The project's Python, and its packages."""
    return python.inspect(_Site(workspace))[0]


def install_wheels(workspace: Workspace, names: list[str]) -> str:
    """Install packages from the index, and say which."""
    return python.install_wheels(_Site(workspace), workspace.environment, names)


@dataclass(frozen=True)
class _Export:
    workspace: Workspace
    tree: Tree

    @property
    def root(self) -> Path:
        return self.tree.root

    def made(self) -> list[str]:
        return self.tree.made()

    def install(self, command: str) -> CommandResult:
        return self.workspace.run_in(self.workspace.setup_scene(self.tree), command, SETUP_SECONDS)

    def build(self, command: str, products: Mapping[Path, Path]) -> CommandResult:
        scene = replace(self.workspace.scene(self.tree, products), network=False, proxy=None)
        return self.workspace.run_in(scene, command, SETUP_SECONDS)


@dataclass(frozen=True)
class _Site:
    workspace: Workspace

    @property
    def checkout(self) -> Path:
        return self.workspace.job.checkout

    def project(self, tree: str) -> Project:
        return self.workspace.project(tree)

    def changes(self, old: str, new: str) -> list[Change]:
        return [change for change in self.workspace.store.changes(old, new) if not self.workspace.hides(change.path)]

    def export(self, tree: str) -> _Export:
        return _Export(self.workspace, self.workspace.export(tree))

    def lent(self) -> dict[Path, Path]:
        return self.workspace.lent()

    def run_aside(self, command: str, access: Access) -> tuple[CommandResult, Path]:
        workspace, environment = self.workspace, self.workspace.environment
        empty = Path(tempfile.mkdtemp(dir=workspace.job.scratch, prefix="empty-"))
        tree, tmp = empty / "files", empty / "tmp"
        tree.mkdir()
        tmp.mkdir()
        # A change's build may have made anything, such as a module that takes the place of one of pip's.
        lent = {place: source for place, source in workspace.lent().items() if place not in environment.products}
        # A wheel that a change has asked for may have put its own `bash` or `npm` into the Python environment.
        variables = environment.variables(with_python=access is not Access.NETWORK)
        scene = Scene(tree, tmp, lent, variables=variables)
        if access is not Access.NONE:
            scene = replace(scene, writable=(environment.folder,), network=access is Access.NETWORK)
        return sandbox.run(workspace.sandbox, command, scene, SETUP_SECONDS), tree

    def note(self, text: str) -> None:
        self.workspace.job.note(text)
