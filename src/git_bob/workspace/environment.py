"""What is installed for one run: a Python environment on top of the machine's, and whatever set-up left behind."""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

from git_bob.sandbox import host
from git_bob.workspace.gate import DEPENDENCY_FOLDERS, is_cache, is_litter
from git_bob.workspace.tree import Tree

LARGEST_PRODUCT = 500_000_000

# Builds write to these, so they cannot be handed on read-only.
_WORKING_CACHES = {".cache/go-build", ".cache/pip", ".cache/uv", ".cache/matplotlib", ".npm/_logs", ".npm/_cacache"}

# Runs in the sandbox, with the project's Python. `--system-site-packages` would miss the packages of a parent that
# is itself a virtual environment, and that parent's scripts would miss ours.
_CREATE = """
import pathlib, shlex, site, sys, sysconfig, venv
target, spare = map(pathlib.Path, sys.argv[1:])
venv.create(target, symlinks=True)
folders = [*([site.getusersitepackages()] if site.ENABLE_USER_SITE else []), *site.getsitepackages(), str(spare)]
lines = [f"import site; site.addsitedir({folder!r})\\n" for folder in folders]
(next(target.glob("lib/*/site-packages")) / "zz_inherited.pth").write_text("".join(lines))
python = shlex.quote(str(target / "bin/python"))
commands = {}
for folder in (sysconfig.get_path("scripts"), f"{site.getuserbase()}/bin"):
    for script in pathlib.Path(folder).glob("*") if folder != "/usr/bin" else ():
        try:
            with script.open("rb") as file:
                first = file.readline(300)
        except OSError:
            continue
        if first.startswith(b"#!") and b"python" in first:
            commands[script.name] = shlex.quote(str(script))
for name, command in {**commands, "pip": "-m pip", "pip3": "-m pip"}.items():
    if not (shim := target / "bin" / name).exists():
        shim.write_text(f'#!/bin/sh\\nexec {python} {command} "$@"\\n')
        shim.chmod(0o755)
"""


@dataclass
class Environment:
    """Writable while set-up runs, and read-only for the model's commands and the checks."""

    folder: Path
    venv: Path | None = None
    lent: dict[Path, Path] = field(default_factory=dict)
    packages: list[str] = field(default_factory=list)
    # What set-up built in its tree, as opposed to what it installed there.
    products: set[Path] = field(default_factory=set)
    # Shell text that comes before each command.
    prelude: str = ""
    # Rises with each installation after the set-up.
    version: int = 0

    def __post_init__(self) -> None:
        if self.venv:
            python = self.venv / "bin/python3"
            named = re.search(r"(?m)^home *= *(.+)", (self.venv / "pyvenv.cfg").read_text(errors="replace"))
            bases = {python.resolve().parent.parent, *([Path(named[1].strip()).parent] if named else [])}
            self.lent |= {base: base for base in bases if host.may_show(base) and any(base.glob("lib/python3*/os.py"))}

    @property
    def python(self) -> Path:
        """The interpreter of this run."""
        return self.folder / "python/bin/python"

    @property
    def home(self) -> Path:
        """The home folder of set-up commands."""
        return self.folder.with_name("home")

    def variables(self) -> dict[str, str]:
        """What puts the environment first."""
        prefixes = [*[self.python.parent.parent] * self.python.is_symlink(), *filter(None, [self.venv])]
        if not prefixes:
            return {}
        path = os.pathsep.join([*(str(prefix / "bin") for prefix in prefixes), host.variables(network=False)["PATH"]])
        return {"PATH": path, "VIRTUAL_ENV": str(prefixes[0])}

    def begin(self) -> str:
        """Make the folders, and give the command that makes the Python environment."""
        spare = self.folder / "spare"
        spare.mkdir(parents=True)
        self.home.mkdir()
        pip = find_spec("pip")
        if pip and pip.origin:
            (spare / "pip").symlink_to(Path(pip.origin).parent)
        self.lent[self.folder] = self.folder
        return shlex.join(["python3", "-c", _CREATE, str(self.python.parent.parent), str(spare)])

    def keep(self, tree: Tree, lent: dict[Path, Path]) -> None:
        """Hand on what set-up made in its tree and its home."""
        for name in tree.made():
            made = tree.root / name
            builds_there = (made / "CACHEDIR.TAG").exists() and made.name not in DEPENDENCY_FOLDERS
            if Path(name) not in lent and not (is_cache(name) or builds_there or made.is_symlink()):
                self.lent[Path(name)] = made
                if not is_litter(name) and sum(_sizes(made)) <= LARGEST_PRODUCT:
                    self.products.add(Path(name))
        for made in self.home.glob("*/*"):
            name = made.relative_to(self.home).as_posix()
            # A link would be followed outside the sandbox, and an empty folder is only a mount point.
            if name not in _WORKING_CACHES and made.resolve() == made and any(_sizes(made)):
                self.lent[Path.home() / name] = made


def _sizes(path: Path) -> Iterator[int]:
    return (item.lstat().st_size for item in (path, *path.rglob("*")) if item.is_file())
