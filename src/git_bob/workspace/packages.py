"""The Python environment of a run: making it, asking what is in it, and adding wheels."""

import json
import re
import shlex
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from git_bob.core.errors import ToolError
from git_bob.core.log import log
from git_bob.core.text import clip
from git_bob.sandbox import choice as sandbox
from git_bob.sandbox.process import CommandResult
from git_bob.sandbox.scene import Scene
from git_bob.workspace.workspace import Workspace

SETUP_SECONDS = 900

_INSTALLED = """
import importlib.metadata as m, json, os, platform, sys, urllib.parse
found, elsewhere = {}, []
for d in reversed(list(m.distributions())):
    found[d.metadata.get("Name", "")] = d.version
    origin = json.loads(d.read_text("direct_url.json") or "{}")
    editable = origin.get("dir_info", {}).get("editable")
    if "dir_info" in origin and not (editable and os.getcwd() == sys.argv[1]):
        folder = urllib.parse.unquote(urllib.parse.urlsplit(origin["url"]).path)
        compiled = not editable and any(file.suffix in (".so", ".pyd") for file in d.files or ())
        imported = [entry for entry in sys.path if editable and entry.startswith(folder) and "-packages" not in entry]
        elsewhere.append([d.metadata["Name"], imported or [folder + "/src", folder], compiled])
json.dump([platform.python_version(), found, elsewhere], open("installed.json", "w"))
"""
_PACKAGE = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*(\[[\w,-]+\])?((==|>=|<=|~=|!=|<|>)[\w.*+!]+,?)*", re.ASCII)
# pip takes a name with one of these endings for a file.
_ARCHIVE = re.compile(r"\.(whl|zip|tar|tgz|tbz|txz|tlz|gz|bz2|xz|lz|lzma)\b", re.IGNORECASE)


class FromFolder(NamedTuple):
    """A package that was installed from a folder, with the places in which its source may be found."""

    name: str
    sources: list[str]
    compiled: bool


def _aside(workspace: Workspace, command: str, installing: bool = False) -> tuple[CommandResult, Path]:
    """Run a command in an empty folder, where nothing of the repository's or the model's can sway it."""
    empty = Path(tempfile.mkdtemp(dir=workspace.job.scratch, prefix="empty-"))
    (tree := empty / "files").mkdir()
    (tmp := empty / "tmp").mkdir()
    environment = workspace.environment
    scene = Scene(tree, tmp, workspace.lent(), variables=environment.variables())
    if installing:
        scene = replace(scene, writable=(environment.folder,), network=True)
    return sandbox.run(workspace.sandbox, command, scene, SETUP_SECONDS), tree


def installed_packages(workspace: Workspace) -> tuple[str, dict[str, str]]:
    """The version of the project's Python, and of each of its packages."""
    return _inspect(workspace)[:2]


def installed_from_folders(workspace: Workspace) -> list[FromFolder]:
    """The packages whose imports miss the tree: copies, and editable ones where it is not at the checkout's path."""
    return _inspect(workspace)[2]


def _inspect(workspace: Workspace) -> tuple[str, dict[str, str], list[FromFolder]]:
    ran, folder = _aside(workspace, shlex.join(["python3", "-c", _INSTALLED, str(workspace.job.checkout)]))
    answer = folder / "installed.json"
    python, packages, local = json.loads(answer.read_text()) if ran.passed and not answer.is_symlink() else ("", {}, [])
    return python, packages, [FromFolder(*package) for package in local]


def begin(workspace: Workspace) -> None:
    """Make the Python environment of this run, once."""
    if not workspace.environment.folder.exists():
        ran, _ = _aside(workspace, workspace.environment.begin(), installing=True)
        if not ran.passed:
            log.info("No Python environment could be made for this run: %s", ran.output)


def install_wheels(workspace: Workspace, names: list[str]) -> str:
    """Install packages from the index into the run's environment. No code of theirs runs while the network is up."""
    for name in names:
        if not _PACKAGE.fullmatch(name) or _ARCHIVE.search(name):
            raise ToolError(f"{name!r} is not a package name. Give names such as numpy or pandas==2.2, and no options.")
    if not names:
        raise ToolError("Name at least one package.")
    begin(workspace)
    environment = workspace.environment
    environment.version += 1
    # An installed wheel can bring a .pth file or a module named pip. `-S` keeps those from running with the network.
    script = "import sys; sys.path.append(sys.argv.pop(1)); from pip._internal.cli.main import main; sys.exit(main())"
    wheels = environment.folder / "wheels"
    fetch = [str(environment.python), "-I", "-S", "-c", script, str(environment.folder / "spare"), "download"]
    fetched, _ = _aside(workspace, shlex.join([*fetch, "--only-binary=:all:", "-qd", str(wheels), *names]), True)
    if not fetched.passed:
        raise ToolError(f"Nothing was installed. Only packages that have wheels can be.\n{clip(fetched.output, 3000)}")
    install = ["pip", "install", "--no-index", "--only-binary=:all:", "--find-links", str(wheels), *names]
    with workspace.export(workspace.store.line("mktree")) as empty:
        scene = replace(workspace.scene(empty), writable=(environment.folder,), network=False)
        ran = sandbox.run(workspace.sandbox, shlex.join(install), scene, SETUP_SECONDS)
    if not ran.passed:
        raise ToolError(f"The packages could not be installed.\n{clip(ran.output, 3000)}")
    done = re.search(r"^Successfully installed (.*)", ran.output, re.MULTILINE)
    environment.packages += done[1].split() if done else []
    return f"Installed {done[1]}." if done else "These were installed already."
