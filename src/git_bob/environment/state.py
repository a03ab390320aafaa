"""What is installed for one job: a Python environment on top of the machine's, and whatever set-up left behind."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from git_bob.core.caches import DEPENDENCY_FOLDERS, is_artifact, is_cache
from git_bob.sandbox import host

# What is larger is mounted read-only, and not copied for each check.
MAX_PRODUCT_SIZE = 500_000_000

# Builds write to these, so they cannot be handed on read-only.
_WORKING_CACHES = {".cache/go-build", ".cache/pip", ".cache/uv", ".cache/matplotlib", ".npm/_logs", ".npm/_cacache"}
_DATE_LIMITS = ("PIP_UPLOADED_PRIOR_TO", "UV_EXCLUDE_NEWER", "NPM_CONFIG_BEFORE")


@dataclass
class Environment:
    """Writable while set-up runs, and read-only for the model's commands and the checks.

    `venv` is one that an earlier step made in the checkout. `mounts` maps places, relative ones in the tree, to their
    sources. `products` are those places that were built, as opposed to installed.
    """

    folder: Path
    venv: Path | None = None
    # No package that was published later is installed.
    packages_before: datetime | None = None
    mounts: dict[Path, Path] = field(default_factory=dict)
    products: frozenset[Path] = frozenset()
    # The interpreter below the job's Python environment. No wheel can have replaced it.
    base_python: Path | None = None
    # Installed after the set-up, by name and version.
    packages: list[str] = field(default_factory=list)
    program_folders: list[Path] = field(default_factory=list)
    import_folders: list[str] = field(default_factory=list)
    own_variables: dict[str, str] = field(default_factory=dict)
    # Shell code for the commands that cannot write to `folder`.
    before_commands: str = ""
    # The folders at or in a `node_modules` of which each check gets its own copy.
    private_folders: frozenset[Path] = frozenset()
    # Rises whenever earlier results of checks become void.
    version: int = 0

    def __post_init__(self) -> None:
        if self.venv:
            python = self.venv / "bin/python3"
            bases = {python.resolve().parent.parent}
            named = re.search(r"(?m)^home *= *(.+)", (self.venv / "pyvenv.cfg").read_text(errors="replace"))
            if named:
                bases.add(Path(named[1].strip()).parent)
            self.mounts |= {
                base: base for base in bases if host.may_show(base) and any(base.glob("lib/python3*/os.py"))
            }

    @property
    def python(self) -> Path:
        """The interpreter of this job."""
        return self.folder / "python/bin/python"

    @property
    def home(self) -> Path:
        """The home folder of set-up commands."""
        return self.folder.with_name("home")

    @property
    def global_prefix(self) -> Path:
        """Where `npm install --global` and `corepack enable` put their programs."""
        return self.folder / "global"

    @property
    def prelude(self) -> str:
        """Shell text that comes before each command. The tree's path is known only there."""
        if not self.import_folders:
            return ""
        folders = ['"$PWD"' + shlex.quote(f"/{folder}") for folder in self.import_folders]
        return f'export PYTHONPATH={":".join(folders)}"${{PYTHONPATH:+:$PYTHONPATH}}"; '

    def variables(self, with_python: bool = True) -> dict[str, str]:
        """What puts the environment first."""
        venvs = []
        if with_python and self.python.is_symlink():
            venvs.append(self.python.parent.parent)
        if self.venv:
            venvs.append(self.venv)
        variables = dict(self.own_variables)
        if self.packages_before:
            variables |= dict.fromkeys(_DATE_LIMITS, self.packages_before.isoformat())
        if venvs:
            variables["VIRTUAL_ENV"] = str(venvs[0])
        folders = [venv / "bin" for venv in venvs] + self.program_folders
        if folders:
            variables["PATH"] = os.pathsep.join([*map(str, folders), host.variables(network=False)["PATH"]])
        return variables

    def make_folders(self) -> None:
        """Make the places that set-up writes to."""
        programs = self.global_prefix / "bin"
        programs.mkdir(parents=True)
        self.home.mkdir()
        self.mounts[self.folder] = self.folder
        self.program_folders.insert(0, programs)
        self.own_variables["COREPACK_HOME"] = str(self.folder / "corepack")

    def keep_products(self, products: Mapping[Path, Path]) -> None:
        """Enter places that a build has filled. New values are assigned whole, as other threads read them."""
        self.products = self.products.union(products)
        self.mounts = {**products, **self.mounts}

    def keep_installed(self, root: Path, made: list[str]) -> dict[Path, Path]:
        """Hand on what set-up made in its tree and its home. Gives the products among it."""
        products = products_in(root, made)
        self.keep_products(products)
        for name in made:
            if _is_worth_keeping(root, name):
                self.mounts[Path(name)] = root / name
        for path in self.home.glob("*/*"):
            name = path.relative_to(self.home).as_posix()
            # A link would be followed outside the sandbox, and an empty folder is only a mount point.
            if name not in _WORKING_CACHES and path.resolve() == path and any(_sizes(path)):
                self.mounts[Path.home() / name] = path
        return products


def products_in(root: Path, made: list[str]) -> dict[Path, Path]:
    """Of the untracked paths in a tree, those that were built."""
    products = {}
    for name in made:
        if _is_worth_keeping(root, name) and not is_artifact(name) and sum(_sizes(root / name)) <= MAX_PRODUCT_SIZE:
            products[Path(name)] = root / name
    return products


def files_in(path: Path) -> Iterator[Path]:
    """The regular files at or below a path."""
    return (item for item in (path, *path.rglob("*")) if item.is_file() and not item.is_symlink())


def _is_worth_keeping(root: Path, name: str) -> bool:
    path = root / name
    # As cargo's `target`: its tool builds there again, and keeps it up to date.
    is_build_cache = (path / "CACHEDIR.TAG").exists() and path.name not in DEPENDENCY_FOLDERS
    return not (is_cache(name) or is_build_cache or path.is_symlink())


def _sizes(path: Path) -> Iterator[int]:
    return (file.stat().st_size for file in files_in(path))
