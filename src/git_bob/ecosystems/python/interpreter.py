"""Choosing the version of Python that a project asks for."""

import os
import re
import shlex
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import Version

from git_bob.core.environ import env
from git_bob.ecosystems import conda
from git_bob.ecosystems.base import Setup
from git_bob.ecosystems.project import Project, table
from git_bob.ecosystems.python.locks import tool
from git_bob.ecosystems.python.manifests import ini


def required(project: Project, folder: str) -> SpecifierSet:
    """The versions that a project can run on."""
    pyproject = project.data(folder, "pyproject.toml")
    in_script = re.search(r"""python_requires\s*=\s*["'](.+?)["']""", project.text(folder, "setup.py"))
    candidates = [
        table(pyproject, "project").get("requires-python"),
        table(pyproject, "tool", "poetry", "dependencies").get("python"),
        table(ini(project, folder, "setup.cfg"), "options").get("python_requires"),
        in_script and in_script[1],
    ]
    text = str(next(filter(None, candidates), ""))
    # Poetry's own notation.
    text = re.sub(r"^\^", ">=", text)
    text = re.sub(r"^~?(\d+\.\d+)(?:\.\*)?$", r"==\1.*", text)
    try:
        return SpecifierSet(text)
    except InvalidSpecifier:
        return SpecifierSet()


def required_by_all(project: Project, folders: list[str]) -> SpecifierSet:
    """The versions that several projects can run on. One that contradicts those before it has no say."""
    versions = required(project, folders[0])
    for folder in folders[1:]:
        narrower = versions & required(project, folder)
        if can_be_met(narrower):
            versions = narrower
    return versions


def can_be_met(versions: SpecifierSet) -> bool:
    """Whether a range has room for a release of Python 3."""
    return any(f"3.{minor}.{patch}" in versions for minor in range(30) for patch in range(30))


def preferred(project: Project, *folders: str) -> SpecifierSet:
    """The minor version that the first `.python-version` in some folders names, or else the root's."""
    text = "\n".join(project.text(folder, ".python-version") for folder in (*folders, "."))
    named = re.search(r"(?m)^\s*(?:cpython-)?(3\.\d+)", text)
    return SpecifierSet(f"=={named[1]}.*" if named else "")


def switch_to(wanted: SpecifierSet, setup: Setup) -> None:
    """Use a Python of some versions: one that the machine has, or else one from uv or conda-forge."""
    current = setup.python().version
    found = _nearest(_on_this_machine(), wanted, current, setup) or _downloaded(wanted, current, setup)
    if found:
        setup.use_python(found)
    else:
        setup.note(
            f"The project asks for Python `{wanted}`, which could not be had, so it ran on {current or 'none'}. "
            "Install that version in an earlier step."
        )


def _on_this_machine() -> list[Path]:
    home = Path.home()
    collections = {
        Path(env("RUNNER_TOOL_CACHE") or "/opt/hostedtoolcache"): "Python/*/*/bin/python3",
        Path(env("PYENV_ROOT") or home / ".pyenv"): "versions/3*/bin/python3",
        Path(env("UV_PYTHON_INSTALL_DIR") or home / ".local/share/uv/python"): "cpython-*/bin/python3",
    }
    found = [path for folder, pattern in collections.items() for path in folder.glob(pattern)]
    for folder in map(Path, os.get_exec_path()):
        # What a shim starts depends on the folder that it is started in.
        if folder.is_absolute() and folder.name != "shims":
            found += [path for path in folder.glob("python3.*") if re.fullmatch(r"python3\.\d+", path.name)]
    return found


def _nearest(interpreters: list[Path], wanted: SpecifierSet, current: str, setup: Setup) -> str:
    """Of the interpreters that fit and start in the sandbox, the one whose version is nearest to the current one."""
    commands = [f"echo {index} $({shlex.quote(str(path))} -V 2>/dev/null)" for index, path in enumerate(interpreters)]
    answers = re.findall(r"(?m)^(\d+) Python (3\.\d+\.\d+)$", setup.ask("; ".join(commands)))
    fitting = {Version(version): interpreters[int(index)] for index, version in answers if version in wanted}
    if not fitting:
        return ""
    minor = Version(current or "3.12").minor
    best = min(fitting, key=lambda version: (abs(version.minor - minor), -version.micro))
    return str(fitting[best])


def _downloaded(wanted: SpecifierSet, current: str, setup: Setup) -> str:
    folder = setup.folder / "interpreters"
    if not conda.create_from_conda_forge(folder / "conda", f"python{wanted}", setup):
        uv = tool(setup, "uv")
        if uv:
            install = [uv, "python", "install", "--no-config", "--install-dir", str(folder), str(wanted)]
            setup.run(shlex.join(install), optional=True)
    return _nearest(list(folder.glob("*/bin/python3")), wanted, current, setup)
