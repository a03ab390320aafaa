"""The Python environment of a job: making it, asking what is in it, and adding wheels."""

import json
import re
import shlex
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from packaging.utils import canonicalize_name

from git_bob.core.errors import ToolError
from git_bob.core.log import log
from git_bob.core.text import clip
from git_bob.ecosystems.base import Python
from git_bob.environment.site import Access, Site
from git_bob.environment.state import Environment

# Runs in the sandbox, with the project's Python. `--system-site-packages` would miss the packages of a parent that
# is itself a virtual environment, and that parent's scripts would miss ours. In pip's isolated builds the parent's
# packages stay out, or its old setuptools would win over the one that the project asks for.
_CREATE = """
import pathlib, shlex, site, sys, sysconfig, venv
target, spare = map(pathlib.Path, sys.argv[1:3])
venv.create(target, clear=True, symlinks=True)
folders = [*([site.getusersitepackages()] if site.ENABLE_USER_SITE else []), *site.getsitepackages()]
folders.insert(0 if "--spare-first" in sys.argv else len(folders), str(spare))
isolated = "'pip-build-env-' in os.environ.get('PYTHONPATH', '')"
lines = [f"import os, site; {isolated} or site.addsitedir({folder!r})\\n" for folder in folders]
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
_INSPECT = """
import importlib.metadata as m, json, os, platform, sys, urllib.parse
found, local, elsewhere = {}, [], []
for d in reversed(list(m.distributions())):
    found[d.metadata.get("Name") or ""] = d.version
    origin = json.loads(d.read_text("direct_url.json") or "{}")
    editable = origin.get("dir_info", {}).get("editable")
    if "dir_info" in origin:
        local.append(d.metadata["Name"])
    if "dir_info" in origin and not (editable and os.getcwd() == sys.argv[1]):
        folder = urllib.parse.unquote(urllib.parse.urlsplit(origin["url"]).path)
        compiled = not editable and any(file.suffix in (".so", ".pyd") for file in d.files or ())
        imported = [entry for entry in sys.path if editable and entry.startswith(folder) and "-packages" not in entry]
        elsewhere.append([d.metadata["Name"], imported or [folder + "/src", folder], compiled])
json.dump([platform.python_version(), found, local, elsewhere], open("installed.json", "w"))
"""
# An installed wheel can bring a .pth file or a module named pip. With `-S`, this runs neither.
_SPARE_PIP = "import sys; sys.path.append(sys.argv.pop(1)); from pip._internal.cli.main import main; sys.exit(main())"
_PACKAGE = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*(\[[\w,-]+\])?((==|>=|<=|~=|!=|<|>)[\w.*+!]+,?)*", re.ASCII)
# pip takes a name with one of these endings for a file.
_ARCHIVE = re.compile(r"\.(whl|zip|tar|tgz|tbz|txz|tlz|gz|bz2|xz|lz|lzma)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Copy:
    """A package whose imports miss the tree, with the places in which its source may be found."""

    name: str
    sources: list[str]
    compiled: bool


def inspect(site: Site) -> tuple[Python, list[Copy]]:
    """The interpreter with its packages, and those that were copied from a folder, or point to one at another path."""
    ran, folder = site.run_aside(shlex.join(["python3", "-c", _INSPECT, str(site.checkout)]), Access.NONE)
    answer = folder / "installed.json"
    if not ran.passed or answer.is_symlink():
        return Python("", {}), []
    version, packages, local, copies = json.loads(answer.read_text())
    by_name: dict[str, str] = {canonicalize_name(name): number for name, number in packages.items()}
    return Python(version, by_name, frozenset(map(canonicalize_name, local))), [Copy(*copy) for copy in copies]


def begin(site: Site, environment: Environment) -> None:
    """Make the environment's folders and its Python, once."""
    if not environment.folder.exists():
        create(site, environment, "python3")


def create(site: Site, environment: Environment, interpreter: str) -> None:
    """Make the Python environment, on top of an interpreter and its packages."""
    spare = environment.folder / "spare"
    if not environment.folder.exists():
        environment.make_folders()
        spare.mkdir()
        pip = find_spec("pip")
        if pip and pip.origin:
            (spare / "pip").symlink_to(Path(pip.origin).parent)
    elif interpreter == "python3":
        return
    command = [interpreter, "-c", _CREATE, str(environment.python.parent.parent), str(spare)]
    if environment.packages_before:
        # The machine's pip may be older than 26, and would pass over that date.
        command.append("--spare-first")
    ran, _ = site.run_aside(shlex.join(command), Access.WRITE)
    if not ran.passed:
        log.info("No Python environment could be made for this run: %s", ran.output)
    environment.base_python = environment.python.resolve()


def install_wheels(site: Site, environment: Environment, names: list[str]) -> str:
    """Install packages from the index, and say which. No code of theirs runs while the network is up."""
    for name in names:
        if not _PACKAGE.fullmatch(name) or _ARCHIVE.search(name):
            raise ToolError(f"{name!r} is not a package name. Give names such as numpy or pandas==2.2, and no options.")
    if not names:
        raise ToolError("Name at least one package.")
    begin(site, environment)
    environment.version += 1
    wheels = str(environment.folder / "wheels")
    pip = [str(environment.base_python), "-I", "-S", "-c", _SPARE_PIP, str(environment.folder / "spare")]
    download = [*pip, "download", "--only-binary=:all:", "--quiet", "--dest", wheels, *names]
    ran, _ = site.run_aside(shlex.join(download), Access.NETWORK)
    if not ran.passed:
        raise ToolError(f"Nothing was installed. Only packages that have wheels can be.\n{clip(ran.output, 3000)}")
    install = ["pip", "install", "--no-index", "--only-binary=:all:", "--find-links", wheels, *names]
    ran, _ = site.run_aside(shlex.join(install), Access.WRITE)
    if not ran.passed:
        raise ToolError(f"The packages could not be installed.\n{clip(ran.output, 3000)}")
    done = re.search(r"^Successfully installed (.*)", ran.output, re.MULTILINE)
    if not done:
        return "These were installed already."
    environment.packages += done[1].split()
    return f"Installed {done[1]}."
