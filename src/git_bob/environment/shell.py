"""Running a command in a tree: with what is installed, and after that tree's build."""

import tempfile
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from threading import Event, Lock

from git_bob.core.clock import Clock
from git_bob.core.notes import Notes
from git_bob.core.text import clip
from git_bob.environment.builds import Builds, Built
from git_bob.environment.state import Environment
from git_bob.git.history import write_history
from git_bob.sandbox.confinement import Confinement
from git_bob.sandbox.process import CommandResult
from git_bob.sandbox.spec import CommandSpec
from git_bob.workspace.build_caches import cache_variables
from git_bob.workspace.export import Export
from git_bob.workspace.mounts import copy_into, find_mounts, from_checkout, is_taken, make_private, project_venv
from git_bob.workspace.repository import Repository
from git_bob.workspace.submodules import Submodules
from git_bob.workspace.tree import Tree


class Shell:
    """Runs commands in the model's `tree`, or in another export. With `whole_history`, their git has all commits."""

    def __init__(
        self,
        repository: Repository,
        tree: Tree,
        confinement: Confinement,
        notes: Notes,
        clock: Clock,
        whole_history: bool = False,
    ) -> None:
        self.repository = repository
        self.tree = tree
        self.confinement = confinement
        self.notes = notes
        self.clock = clock
        self._whole_history = whole_history
        self._named_mounts, missing = find_mounts(repository.checkout, repository.settings.sandbox.mounts)
        notes.add(missing)

        folder = Path(tempfile.mkdtemp(dir=repository.scratch, prefix="set-up-"))
        venv = project_venv(repository.checkout, tree)
        self.environment = Environment(folder / "environment", venv, repository.rules.packages_before)
        # There are none until the set-up is over.
        self.builds: Builds | None = None
        # A submodule comes whole, so it could hold a hidden file.
        self.submodules = Submodules(repository.checkout, repository.scratch, usable=not repository.rules.hidden)
        self._lock = Lock()
        self._is_written_out = False

    def mounts(self) -> dict[Path, Path]:
        """Give what commands can read beside the tree: each place with its source."""
        return self._from_checkout | self.environment.mounts

    def is_mounted(self, path: str) -> bool:
        """Say whether a path lies in something that is mounted into the tree."""
        places = [*self.mounts(), *self.submodules.mounts_for(self.tree)]
        return any(PurePosixPath(path).is_relative_to(place) for place in places if not place.is_absolute())

    def run(
        self, command: str, seconds: float, tree: Export | None = None, cancel: Event | None = None
    ) -> CommandResult:
        """Run a shell command. Where the build fails, only the model's own tree goes on, with the old build."""
        tree = tree or self.tree
        built = self.built(tree)
        if built.failure and tree is not self.tree:
            return built.failure
        result = self.run_with(replace(self.spec(tree, built.products), cancel=cancel), command, seconds)
        self.confinement.note_blocked("" if result.passed else result.output)
        if built.failure:
            warning = f"[{clip(built.failure.output, 3000)}\nSo your command got the build of the old code.]"
            return replace(result, output=f"{warning}\n{result.output}")
        return result

    def run_with(self, spec: CommandSpec, command: str, seconds: float) -> CommandResult:
        """Run a shell command with exactly what `spec` gives it."""
        if self.environment.folder not in spec.writable:
            command = self.environment.before_commands + command
        return self.confinement.run(self.environment.prelude + command, spec, seconds)

    def built(self, tree: Export) -> Built:
        """Give the build of an export, or of the model's work as it is now."""
        if self.builds is None:
            return Built()
        if tree is not self.tree:
            return self.builds.of(tree.source)
        if not self.builds.compiles:
            return self.builds.of(self.builds.origin)
        with self.clock.paused():
            return self.builds.of(self.tree.snapshot(self.is_mounted).tree)

    def spec(self, tree: Export, products: Mapping[Path, Path]) -> CommandSpec:
        """Say what a command in a tree is given, with the products of that tree's build."""
        mounts = self._mounts_for(tree, products)
        overlays = {}
        if tree is not self.tree:
            # A check must be able to build. What it does to its own copy sways nothing else.
            for place in mounts.keys() & products:
                copy_into(tree, place, mounts.pop(place))
            overlays = make_private(tree, self.environment.private_folders, mounts, self.confinement.is_bubblewrap)

        with self._lock:
            history = self._history
            proxy = self.confinement.proxy
        if tree is self.tree and not self._is_written_out:
            self._write_out(history)
        if history:
            mounts[Path(".git")] = history

        caches = self._caches_for(tree)
        variables = cache_variables(tree, caches)
        if variables:
            caches.mkdir(exist_ok=True)
        return CommandSpec(
            tree.root,
            tree.tmp,
            mounts,
            writable=(caches,) if variables else (),
            network=self.confinement.network,
            proxy=proxy,
            variables=self.environment.variables() | variables,
            overlays=overlays,
            memory=self.confinement.settings.memory,
        )

    def setup_spec(self, tree: Tree) -> CommandSpec:
        """Say what a set-up command is given: the network, a home folder that lasts, and a writable environment."""
        spec = self.spec(tree, {})
        return replace(
            spec,
            writable=(self.environment.folder, *spec.writable),
            home=self.environment.home,
            network=True,
            variables={**spec.variables, "NPM_CONFIG_PREFIX": str(self.environment.global_prefix)},
        )

    def installed(self) -> dict[Path, Path]:
        """Give the mounts without the products of any build."""
        return {place: source for place, source in self.mounts().items() if place not in self.environment.products}

    def _mounts_for(self, tree: Export, products: Mapping[Path, Path]) -> dict[Path, Path]:
        offered = {**self.installed(), **products}
        mounts = {place: source for place, source in offered.items() if not is_taken(tree, place)}
        return mounts | self.submodules.mounts_for(tree)

    def _caches_for(self, tree: Export) -> Path:
        # The model's caches must not sway a check.
        if tree is self.tree:
            return self.repository.scratch / f"caches-of-{tree.folder.name}"
        return self.repository.scratch / "caches"

    def _write_out(self, history: Path | None) -> None:
        """Put all of the model's files on disk, before its first command."""
        self._is_written_out = True
        self.tree.write_all()
        # make must take the model's edits for newer than the rest.
        for path in self.tree.changed_by_tools:
            file = self.tree.root / path
            if file.resolve() == file and file.is_file():
                file.touch()
        # With the files' times in its index, a command's git need not read them.
        if history:
            self.tree.copy_index(history / "index")

    @cached_property
    def _from_checkout(self) -> dict[Path, Path]:
        return from_checkout(self.repository.checkout, self.tree, self._named_mounts)

    @cached_property
    def _history(self) -> Path | None:
        # History would show hidden files, also those that were deleted long ago.
        if self.repository.rules.hidden:
            return None
        target = self.tree.folder / "history"
        write_history(self.repository.store, self.tree.source, target, self._whole_history)
        self.tree.copy_index(target / "index")
        return target
