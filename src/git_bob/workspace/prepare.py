"""Setting a workspace up: its trees and its sandbox, as the environment takes them."""

import tempfile
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Event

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


class Preparer:
    """Sets a workspace up, once."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.cancel = Event()
        self._background: Future[None] | None = None
        self._is_over = False
        self._news = ""

    def start(self, then: Callable[[], None]) -> None:
        """Set up beside the model's reading, and call `then` if no step fails. Or else, set up at once.

        Only under bubblewrap does a command leave the checkout in its place, and ask no question at the terminal.
        """
        workspace = self.workspace
        if workspace.sandbox_name != "bubblewrap":
            self.wait()
            return
        thread = ThreadPoolExecutor(1)
        workspace.job.cleanup.callback(thread.shutdown)
        workspace.job.cleanup.callback(self.cancel.set)
        self._background = thread.submit(self._run, then)
        workspace.before_change = self.wait

    def wait(self) -> None:
        """Return once the workspace is set up."""
        if self._is_over or self.workspace.no_sandbox:
            return
        self._is_over = True
        with self.workspace.job.budget.clock(running=False):
            if self._background:
                self._background.result()
            else:
                self._run(then=lambda: None)

    def news(self) -> str:
        """What the model should know about a set-up that is over, and has not been told yet."""
        if not self._is_over:
            return ""
        news, self._news = self._news, ""
        return news

    def _run(self, then: Callable[[], None]) -> None:
        workspace, settings = self.workspace, self.workspace.job.settings
        preparation = Preparation(
            _Site(workspace), workspace.environment, workspace.origin, settings.setup, settings.checks
        )
        workspace.preparation = preparation
        self._news = preparation.run()
        preparation.follow(workspace.origin, workspace.commit)
        if not (preparation.failures or self.cancel.is_set()):
            then()


def prepare(workspace: Workspace) -> None:
    """Return once a workspace is set up."""
    workspace.helper(Preparer).wait()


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
        return self._run(command, self.workspace.setup_scene(self.tree))

    def build(self, command: str, products: Mapping[Path, Path]) -> CommandResult:
        scene = self.workspace.scene(self.tree, products)
        # setuptools writes that folder anew with every build.
        lent = {place: source for place, source in scene.lent.items() if place.suffix != ".egg-info"}
        return self._run(command, replace(scene, lent=lent, network=False, proxy=None))

    def _run(self, command: str, scene: Scene) -> CommandResult:
        cancel = self.workspace.helper(Preparer).cancel
        return self.workspace.run_in(replace(scene, cancel=cancel), command, SETUP_SECONDS)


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
        scene = Scene(tree, tmp, lent, variables=variables, cancel=workspace.helper(Preparer).cancel)
        if access is not Access.NONE:
            scene = replace(scene, writable=(environment.folder,), network=access is Access.NETWORK)
        return sandbox.run(workspace.sandbox, command, scene, SETUP_SECONDS), tree

    def note(self, text: str) -> None:
        self.workspace.job.note(text)
