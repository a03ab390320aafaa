"""Where the model works: an exported tree behind the gate, and a sandbox around it."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from threading import Event, Lock
from typing import Any, TypeVar, cast

from git_bob.core.errors import BobError, ToolError
from git_bob.core.job import Job
from git_bob.core.markdown import code
from git_bob.core.text import clip
from git_bob.ecosystems.project import Project
from git_bob.environment.builds import Built
from git_bob.environment.setup import Preparation
from git_bob.environment.state import Environment
from git_bob.formats.limits import MAX_FILE_BYTES
from git_bob.git.history import write_history
from git_bob.sandbox import choice as sandbox
from git_bob.sandbox.choice import HOW_TO_GET_ONE, OR_DO_WITHOUT
from git_bob.sandbox.process import CommandResult
from git_bob.sandbox.proxy import Proxy
from git_bob.sandbox.spec import CommandSpec, Sandbox
from git_bob.workspace import lending
from git_bob.workspace.build_caches import cache_variables
from git_bob.workspace.export import Export
from git_bob.workspace.gate import HIDDEN_FILE, Gate
from git_bob.workspace.gitignore import matcher
from git_bob.workspace.job_store import store_of
from git_bob.workspace.readable import readable_diff
from git_bob.workspace.submodules import Submodules
from git_bob.workspace.tree import Frozen, Tree

T = TypeVar("T")

_BLOCKED = (
    *("Network is unreachable", "Temporary failure in name resolution", "Could not resolve host", "EAI_AGAIN"),
    *("Name or service not known", "ENETUNREACH", "ENOTFOUND", "network is unreachable"),
    *("Connection refused", "ECONNREFUSED", "connect: Permission denied", "connect EACCES"),
)


class Workspace:
    """A commit to work on. If it holds an outsider's code, `trusted` names a commit that does not.

    Set-up has the network, so it runs on `origin`, a commit that neither an outsider nor the model has shaped.
    A `whole` one is for the program alone: nothing is hidden, and its history has all that was fetched.
    """

    def __init__(self, job: Job, commit: str, trusted: str = "", whole: bool = False, origin: str = "") -> None:
        self.job, self.commit = job, commit
        self.origin = trusted or origin or commit
        self.store = store_of(job)
        self.whole = whole
        self.foreign = bool(trusted)
        self.hidden = "" if whole else job.rules.hidden
        self.hides = matcher(self.hidden, f"`{HIDDEN_FILE}`")
        allowed = False if trusted else job.settings.sandbox.network
        self.network = allowed is True
        self.hosts = allowed if isinstance(allowed, list) else []
        self._mounts, lack = lending.find_mounts(job.checkout, job.settings.sandbox.mounts)
        if lack:
            job.note(lack)
        # Elsewhere a file may answer to another spelling of its name, which only the disk knows.
        self.tree = Tree(self.store, commit, job.scratch, self.hides, lazy=sys.platform == "linux")
        self.gate = Gate(self.tree, job.checkout)
        installed = Path(tempfile.mkdtemp(dir=job.scratch, prefix="set-up-"))
        self.environment = Environment(installed / "environment", lending.project_venv(job.checkout, self.tree))
        self.written: set[str] = set()
        self.edited: set[str] = set()
        self.preparation: Preparation | None = None
        # What set-up makes cannot be changed, so a change waits for one that runs in the background.
        self.before_change: Callable[[], None] = lambda: None
        self._making_scene = Lock()
        self._is_written_out = False
        # A submodule comes whole, so it could hold a hidden file.
        self.submodules = Submodules(job.checkout, job.scratch, usable=not self.hidden)
        self._projects: dict[str, Project] = {}
        self._helpers: dict[object, Any] = {}

    def helper(self, kind: Callable[["Workspace"], T]) -> T:
        """The one object of a kind that keeps state for this workspace, such as its Python session."""
        if kind not in self._helpers:
            self._helpers[kind] = kind(self)
        return cast(T, self._helpers[kind])

    def export(self, source: str) -> Tree:
        """Fresh files of a tree or commit."""
        return Tree(self.store, source, self.job.scratch, self.hides)

    def project(self, source: str) -> Project:
        """A tree or commit as ecosystems read it, without the hidden files."""
        if source not in self._projects:
            self._projects[source] = self._read_project(source)
        return self._projects[source]

    def _read_project(self, source: str) -> Project:
        # A link could lead to a hidden file, whose lines would then be reported as requirements.
        read = partial(self.store.entry if self.hidden else self.store.read, source)
        if source == self.commit:
            return Project(self.tree.paths, read)
        if not any(change.added or change.deleted for change in self.store.changes(self.commit, source)):
            return self.project(self.commit).with_other_texts(read)
        return Project([path for path in self.store.paths(source) if not self.hides(path)], read)

    def readable(self, path: str) -> Path:
        """An existing regular file."""
        file = self.gate.resolve(path)
        if file.is_dir():
            raise ToolError(f"{path} is a folder. List it with list_files.")
        if not file.is_file():
            raise ToolError(f"{path} does not exist. {self._look_elsewhere(file)}")
        if (size := file.stat().st_size) > MAX_FILE_BYTES:
            raise ToolError(f"{path} has {size:,} bytes, and the limit is {MAX_FILE_BYTES:,}. Use `run` on it.")
        return file

    def _look_elsewhere(self, file: Path) -> str:
        if self.is_mounted(self.gate.relative(file)):
            return "It is not part of the repository, so only `run` can see it."
        namesakes = [path for path in self.tree.paths if path.rpartition("/")[2].lower() == file.name.lower()]
        return f"Did you mean {' or '.join(namesakes[:3])}?" if namesakes else "Find files with list_files or search."

    def writable(self, path: str, follow: bool = True) -> Path:
        """A path that the model may change."""
        file = self.gate.resolve(path, follow)
        self.before_change()
        self.tree.write_below(self.gate.relative(file))
        # The other files must be written by the old rules.
        if file.name == ".gitattributes":
            self.tree.write_all()
        if self.is_mounted(self.gate.relative(file)):
            raise ToolError(f"{path} is an installed dependency or a mounted file, and cannot be changed.")
        if any(file.is_relative_to(self.tree.root / place) for place in self.tree.submodules):
            raise ToolError(f"{path} belongs to a submodule, which is another repository. Say what must change there.")
        if file.exists() and not (file.is_file() or file.is_dir()):
            raise ToolError(f"{path} is not a regular file.")
        self.written.add(self.gate.relative(file))
        return file

    def put(self, path: str, data: bytes | None) -> None:
        """Write a file, keeping its mode, or delete it."""
        file = self.writable(path, follow=data is not None)
        if data is None:
            file.unlink(missing_ok=True)
            return
        file.parent.mkdir(parents=True, exist_ok=True)
        # In one step, so that a signal cannot leave half a file to be pushed.
        draft = self.tree.folder / "draft"
        draft.unlink(missing_ok=True)
        draft.write_bytes(data)
        if file.exists():
            shutil.copymode(file, draft)
        draft.replace(file)

    def is_mounted(self, path: str) -> bool:
        """Whether a path lies in something that is mounted into the tree."""
        places = [*self.mounts(), *self.submodules.mounts_for(self.tree)]
        return any(PurePosixPath(path).is_relative_to(place) for place in places if not place.is_absolute())

    def files(self) -> list[str]:
        """The files as they are now."""
        tree = self.tree
        present = [path for path in tree.paths if path in tree.unwritten or os.path.lexists(tree.root / path)]
        return sorted(present + self.new_files())

    def new_files(self) -> list[str]:
        """The files that were added, and would be committed."""
        return [path for path in self.tree.untracked() if not self.is_mounted(path)]

    def freeze(self, tree: Tree | None = None) -> Frozen:
        """The work so far as a git tree, or what a command made of another export."""
        frozen = (tree or self.tree).freeze(self.is_mounted)
        if not tree and (self.written or frozen.changes):
            frozen.withheld.update(dict.fromkeys(self._ignored_work(frozen), "`.gitignore` matches it"))
        return frozen

    def _ignored_work(self, frozen: Frozen) -> list[str]:
        """The ignored files that the model wrote or moved, as opposed to what its commands left lying around."""
        moved = {PurePosixPath(change.path).name for change in frozen.changes if change.deleted}
        paths = map(PurePosixPath, self.tree.ignored())
        return [
            str(path)
            for path in paths
            if path.name in moved or not self.written.isdisjoint(map(str, (path, *path.parents)))
        ]

    def diff(self, old: str, new: str, hides: Callable[[str], bool] | None = None) -> str:
        """The readable diff between two trees or commits, without hidden files."""
        changes = self.store.changes(old, new)
        shown = [change for change in changes if not (hides or self.hides)(change.path)]
        return readable_diff(self.store, old, new if shown == changes else self.store.with_changes(old, shown))

    def hides_elsewhere(self, path: str) -> bool:
        """For other commits. A path that is not there today may be the earlier name of a file that is hidden now."""
        return bool(self.hidden) and (self.hides(path) or path not in self._present)

    @cached_property
    def _present(self) -> set[str]:
        return {*self.store.paths(self.job.rules.commit)}

    @cached_property
    def _choice(self) -> Sandbox | str:
        job = self.job
        settings, ask = job.settings.sandbox, job.ask_person
        # An outsider's code runs in a real sandbox, or not at all.
        if self.foreign:
            ask = None
            if settings.kind == "none":
                settings = settings.model_copy(update={"kind": "auto"})
        return sandbox.choose(settings, job.checkout, job.scratch, ask, [job.transcript.path])

    @property
    def no_sandbox(self) -> str:
        """Why nothing can be run and how to change that, or nothing if commands can run."""
        if not isinstance(self._choice, str):
            return ""
        cure = f"A fork's code runs only in a sandbox. {HOW_TO_GET_ONE}." if self.foreign else OR_DO_WITHOUT
        return f"Nothing was run: {self._choice}. {cure}"

    @property
    def sandbox_name(self) -> str:
        """The kind of sandbox, or nothing if there is none."""
        return "" if isinstance(self._choice, str) else self._choice.name

    @property
    def is_confined(self) -> bool:
        """Whether the sandbox ends all that a command has started, and can keep it from the network."""
        return self.sandbox_name in ("bubblewrap", "landlock")

    @property
    def keeps_commands_apart(self) -> bool:
        """Whether two commands can run at once. With the network, two suites would meet at the same port."""
        return self.sandbox_name == "bubblewrap" and not self.network

    @property
    def sandbox(self) -> Sandbox:
        """The sandbox, about to be used."""
        if isinstance(self._choice, str):
            raise BobError(self.no_sandbox)
        if self._choice.caveat:
            self.job.note(self._choice.caveat)
        return self._choice

    def spec(self, tree: Export, products: Mapping[Path, Path]) -> CommandSpec:
        """What a command in a tree is given, with the products of that tree's build."""
        environment = self.environment
        mounts = {place: source for place, source in self.mounts().items() if place not in environment.products}
        mounts = {
            place: source for place, source in {**mounts, **products}.items() if not lending.is_taken(tree, place)
        }
        mounts |= self.submodules.mounts_for(tree)
        overlays = {}
        if tree is not self.tree:
            # A check must be able to build. What it does to its own copy sways nothing else.
            for place in mounts.keys() & products:
                lending.copy_into(tree, place, mounts.pop(place))
            overlays = lending.make_private(
                tree, environment.private_folders, mounts, self.sandbox.name == "bubblewrap"
            )
        with self._making_scene:
            history, proxy = self._history, self._proxy
        if tree is self.tree and not self._is_written_out:
            self._write_out(history)
        if history:
            mounts[Path(".git")] = history
        # The model's caches must not sway a check.
        caches = self.job.scratch / ("caches-of-the-model" if tree is self.tree else "caches")
        variables = cache_variables(tree, caches)
        if variables:
            caches.mkdir(exist_ok=True)
        return CommandSpec(
            tree.root,
            tree.tmp,
            mounts,
            writable=(caches,) if variables else (),
            network=self.network,
            proxy=proxy,
            variables=environment.variables() | variables,
            overlays=overlays,
            memory=self.job.settings.sandbox.memory,
        )

    def _write_out(self, history: Path | None) -> None:
        """Put all of the model's files on disk, before its first command."""
        self._is_written_out = True
        self.tree.write_all()
        # make must take the model's edits for newer than the rest.
        for path in self.written:
            file = self.tree.root / path
            if file.resolve() == file and file.is_file():
                file.touch()
        # With the files' times in its index, a command's git need not read them.
        if history:
            self.tree.copy_index(history / "index")

    def setup_spec(self, tree: Tree) -> CommandSpec:
        """What a set-up command is given: the network, a home folder that lasts, and a writable environment."""
        spec, environment = self.spec(tree, {}), self.environment
        return replace(
            spec,
            writable=(environment.folder, *spec.writable),
            home=environment.home,
            network=True,
            variables={**spec.variables, "NPM_CONFIG_PREFIX": str(environment.global_prefix)},
        )

    def built(self, tree: Export) -> Built:
        """The build of an export, or of the model's work as it is now."""
        if self.preparation is None:
            return Built()
        builds = self.preparation.builds
        if tree is self.tree and not builds.compiles:
            return builds.of(self.origin)
        if tree is self.tree:
            with self.job.budget.clock(running=False):
                return builds.of(self.tree.freeze(self.is_mounted).tree)
        return builds.of(tree.source)

    def run(
        self, command: str, seconds: float, tree: Export | None = None, cancel: Event | None = None
    ) -> CommandResult:
        """Run a shell command in the sandbox, in the model's tree or another, after that tree's build."""
        built = self.built(tree or self.tree)
        if built.failure and tree:
            return built.failure
        ran = self.run_in(replace(self.spec(tree or self.tree, built.products), cancel=cancel), command, seconds)
        self.note_blocked("" if ran.passed else ran.output)
        if built.failure:
            failure = clip(built.failure.output, 3000)
            return replace(ran, output=f"[{failure}\nSo your command got the build of the old code.]\n{ran.output}")
        return ran

    def run_in(self, spec: CommandSpec, command: str, seconds: float) -> CommandResult:
        """Run a shell command in a scene."""
        ran = sandbox.run(self.sandbox, self.environment.prelude + command, spec, seconds)
        if ran.exceeded:
            self.job.note(f"A command was stopped, because it {ran.exceeded}.")
        return ran

    def note_blocked(self, failure: str) -> None:
        """Name the connections that the sandbox has stopped, as far as the proxy or the text of a failure tells."""
        if self._proxy and self._proxy.refused:
            for name in self._proxy.refused:
                self.job.note(f"The sandbox blocked {code(name)}. `sandbox.network` in `.git-bob.yml` can list it.")
        elif self.blocked(failure):
            self.job.note(
                "A command could not connect, and the sandbox blocks the network. `sandbox.network: true` in "
                "`.git-bob.yml` allows it, except on a fork's code."
            )

    @cached_property
    def _proxy(self) -> Proxy | None:
        if not self.hosts or not self.is_confined:
            return None
        proxy = Proxy(self.hosts, self.tree.folder)
        self.job.cleanup.callback(proxy.close)
        return proxy

    def blocked(self, output: str) -> bool:
        """Whether a command's output speaks of a connection that the sandbox stopped."""
        return not self.network and any(sign in output for sign in _BLOCKED)

    def mounts(self) -> dict[Path, Path]:
        """What commands can read beside the tree."""
        return self._from_checkout | self.environment.mounts

    @cached_property
    def _from_checkout(self) -> dict[Path, Path]:
        return lending.from_checkout(self.job.checkout, self.tree, self._mounts)

    @cached_property
    def _history(self) -> Path | None:
        # History would show hidden files, also those that were deleted long ago.
        if self.hidden:
            return None
        target = self.tree.folder / "history"
        write_history(self.store, self.commit, target, self.whole)
        self.tree.copy_index(target / "index")
        return target
