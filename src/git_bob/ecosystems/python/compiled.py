"""Packages with compiled modules, which each side of a change builds for itself."""

import re
import shlex

from git_bob.ecosystems.base import Build
from git_bob.ecosystems.project import Project, inside, join, strings, table

_COMPILES = re.compile(r"ext[_-]modules|rust_extensions|cffi_modules|mesonpy|scikit_build|skbuild|maturin|mypycify")
_COMPILES_PYTHON = re.compile(r"mypyc|cythonize\([^)]*\.py[\"']")
_NEEDS_NO_BUILD = r"(?<!setup)(?<!build)\.(?:pyi?|md|rst|ipynb)$"
# What these back ends fetch by themselves only in an isolated build.
_BUILD_PROGRAMS = {"mesonpy": ["ninja"], "scikit_build_core.build": ["cmake", "ninja"]}

# Puts what only the wheel has beside the sources, so that a change to Python's files alone needs no new build.
_UNPACK = """
import pathlib, sys, zipfile
root, wheel = pathlib.Path(sys.argv[1]), zipfile.ZipFile(sys.argv[2])
for name in wheel.namelist():
    if not name.partition("/")[0].endswith((".dist-info", ".data")):
        if name.endswith((".so", ".dylib")) or not (root / name).exists():
            wheel.extract(name, root)
"""


def is_compiled(project: Project, folder: str) -> bool:
    """Whether the package in a folder has compiled modules."""
    return _COMPILES.search(_manifests(project, folder)) is not None


def build_requirements(project: Project, folder: str) -> list[str]:
    """What must be installed to build the package without the network."""
    system = table(project.data(folder, "pyproject.toml"), "build-system")
    required = strings(system.get("requires"))
    backend = str(system.get("build-backend", "setuptools"))
    if not backend.startswith("setuptools"):
        return required + _BUILD_PROGRAMS.get(backend, [])
    # Before version 70.1, setuptools needs `wheel` to make one.
    if any(re.match(r"setuptools(?![\w-]).*(?:<|==|~=)", text) for text in required):
        return [*required, "wheel"]
    return [*required, "setuptools>=70.1"]


def import_root(project: Project, folder: str) -> str:
    """The folder that holds the package's Python files, relative to `folder`."""
    for name in ("src", "python", "lib"):
        if project.matching(rf"^{re.escape(join(folder, name))}/[^/]+/__init__\.py$"):
            return name
    return "."


def build_of(project: Project, folder: str) -> Build:
    """Build a wheel, and unpack its compiled modules into the tree."""
    # As in an isolated build, a module in the tree must not take the place of a build tool's.
    wheel = 'PYTHONPATH= pip wheel --quiet --no-build-isolation --no-deps --no-index --wheel-dir "$TMPDIR/wheel" .'
    unpack = shlex.join(["python3", "-c", _UNPACK, import_root(project, folder)]) + ' "$TMPDIR"/wheel/*.whl'
    ignores = "" if _COMPILES_PYTHON.search(_manifests(project, folder)) else _NEEDS_NO_BUILD
    return Build(inside(folder, f'{wheel} && {unpack} && rm -r "$TMPDIR/wheel"'), ignores)


def _manifests(project: Project, folder: str) -> str:
    return project.text(folder, "pyproject.toml") + project.text(folder, "setup.py")
