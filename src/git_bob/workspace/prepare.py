"""Setting a workspace up: its trees and its sandbox, as the environment takes them."""

import math
import tempfile
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from threading import Event

import yaml

from git_bob.core.errors import BobError, unexpected
from git_bob.core.forge import Change
from git_bob.core.log import log
from git_bob.ecosystems.base import Python
from git_bob.ecosystems.project import Project
from git_bob.environment import python
from git_bob.environment.installer import Step
from git_bob.environment.setup import Preparation
from git_bob.environment.site import Access
from git_bob.sandbox import choice as sandbox
from git_bob.sandbox.process import CommandResult
from git_bob.sandbox.proxy import Proxy
from git_bob.sandbox.registries import registry_hosts
from git_bob.sandbox.spec import CommandSpec
from git_bob.workspace.tree import Tree
from git_bob.workspace.workspace import Workspace

SETUP_SECONDS = 900


@dataclass(frozen=True)
class Recipe:
    """A model's commands, in the place of the settings `setup` and `checks`."""

    setup: list[str]
    checks: list[str] | None

    def as_settings(self) -> str:
        """The lines of `.git-bob.yml` that do the same."""
        values = {name: commands for name, commands in asdict(self).items() if commands}
        return yaml.safe_dump(values, sort_keys=False, width=math.inf).strip()


class Preparer:
    """Sets a workspace up, once. If the rules fail, `mend` gets their errors."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.cancel = Event()
        self.recipe: Recipe | None = None
        self.mend: Callable[[str], None] = lambda _: None
        # Why a set-up in the background did not get to its end, if it did not.
        self.crash = ""
        self._background: Future[None] | None = None
        self._is_over = False
        self._news = ""

    @property
    def checks(self) -> list[str] | None:
        """The checks that the maintainers or a recipe have chosen."""
        if self.recipe and self.recipe.checks:
            return self.recipe.checks
        return self.workspace.job.settings.checks

    @property
    def steps(self) -> list[Step]:
        """The commands that have run."""
        preparation = self.workspace.preparation
        return preparation.installer.steps if preparation else []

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
                self._join(self._background)
            else:
                self._run(then=lambda: None)
            if self._news and self.workspace.job.settings.setup is None:
                self.mend(self._news)

    def adopt(self, other: "Preparer") -> None:
        """Take over what a recipe has installed for another workspace of the same origin."""
        workspace, preparation = self.workspace, other.workspace.preparation
        assert preparation is not None
        assert other.recipe is not None
        workspace.environment, workspace.preparation = preparation.environment, preparation
        preparation.follow(workspace.origin, workspace.commit)
        self.recipe = other.recipe
        self._news = f"The usual set-up failed, and these settings took its place:\n{other.recipe.as_settings()}"

    def online(self, spec: CommandSpec, command: str) -> CommandSpec:
        """A scene with the network. From a recipe's first command on, which may sway the rest, only registries."""
        commands = {command, *(step.command for step in self.steps)}
        if self.recipe and not commands.isdisjoint(self.recipe.setup):
            return replace(spec, network=False, proxy=self._registries)
        return replace(spec, network=True)

    @cached_property
    def _registries(self) -> Proxy:
        job = self.workspace.job
        proxy = Proxy(registry_hosts(), Path(tempfile.mkdtemp(dir=job.scratch)))
        job.cleanup.callback(proxy.close)
        return proxy

    def news(self) -> str:
        """What the model should know about a set-up that is over, and has not been told yet."""
        if not self._is_over:
            return ""
        news, self._news = self._news, ""
        return news

    def _join(self, background: Future[None]) -> None:
        """The model is at work by now, and its work is worth keeping without a verdict."""
        try:
            background.result()
        except Exception as error:
            log.exception("The set-up failed.")
            reason = str(error) if isinstance(error, BobError) else unexpected(error)
            self.crash = f"The set-up broke off. {reason}"

    def _run(self, then: Callable[[], None]) -> None:
        workspace = self.workspace
        commands = self.recipe.setup if self.recipe else workspace.job.settings.setup
        preparation = Preparation(_Site(workspace), workspace.environment, workspace.origin, commands, self.checks)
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
        spec = self.workspace.helper(Preparer).online(self.workspace.setup_spec(self.tree), command)
        return self._run(command, spec)

    def build(self, command: str, products: Mapping[Path, Path]) -> CommandResult:
        spec = self.workspace.spec(self.tree, products)
        # setuptools writes that folder anew with every build.
        mounts = {place: source for place, source in spec.mounts.items() if place.suffix != ".egg-info"}
        return self._run(command, replace(spec, mounts=mounts, network=False, proxy=None))

    def _run(self, command: str, spec: CommandSpec) -> CommandResult:
        cancel = self.workspace.helper(Preparer).cancel
        return self.workspace.run_in(replace(spec, cancel=cancel), command, SETUP_SECONDS)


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

    def mounts(self) -> dict[Path, Path]:
        return self.workspace.mounts()

    def run_aside(self, command: str, access: Access) -> tuple[CommandResult, Path]:
        workspace, environment = self.workspace, self.workspace.environment
        empty = Path(tempfile.mkdtemp(dir=workspace.job.scratch, prefix="empty-"))
        tree, tmp = empty / "files", empty / "tmp"
        tree.mkdir()
        tmp.mkdir()
        # A change's build may have made anything, such as a module that takes the place of one of pip's.
        mounts = {place: source for place, source in workspace.mounts().items() if place not in environment.products}
        # A wheel that a change has asked for may have put its own `bash` or `npm` into the Python environment.
        variables = environment.variables(with_python=access is not Access.NETWORK)
        spec = CommandSpec(tree, tmp, mounts, variables=variables, cancel=workspace.helper(Preparer).cancel)
        if access is not Access.NONE:
            spec = replace(spec, writable=(environment.folder,))
        if access is Access.NETWORK:
            spec = workspace.helper(Preparer).online(spec, command)
        return sandbox.run(workspace.sandbox, command, spec, SETUP_SECONDS), tree

    def note(self, text: str) -> None:
        self.workspace.job.note(text)
