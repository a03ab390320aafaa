"""Packages with compiled or generated modules, which each side of a change builds for itself."""

import re
import shlex
from pathlib import PurePosixPath

from git_bob.ecosystems.base import Build, Setup
from git_bob.ecosystems.project import Project, inside, join, strings, table

_COMPILES = re.compile(r"ext[_-]modules|rust_extensions|cffi_modules|mesonpy|scikit_build|skbuild|maturin|mypycify")
_COMPILES_PYTHON = re.compile(r"mypyc|cythonize\([^)]*\.py[\"']")
_NEEDS_NO_BUILD = r"(?<!setup)(?<!build)\.(?:pyi?|md|rst|ipynb)$"
_NEEDS_NO_GENERATOR = r"\.(?:md|rst|ipynb)$|(?:^|/)tests?/"
_INSTALLS = r"\bpip3? install|\buv sync|\b(?:poetry|pdm) (?:install|sync)|setup\.py (?:develop|install)"
# A back end's working folders, and the file with the version number, in which no change has a say.
_NOT_GENERATED = re.compile(r"(?i)(?:^|/)(?:build|dist|[^/]*version[^/]*|[^/]*\.lock)$")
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


def builds_in(project: Project, folders: list[str], setup: Setup) -> dict[str, Build]:
    """The build of each folder whose package says that it has compiled modules, or whose install has made files."""
    made: dict[str, list[str]] = {join(folder): [] for folder in folders if _has_a_package_manifest(project, folder)}
    for path in setup.built_by(_INSTALLS):
        owners = [str(parent) for parent in PurePosixPath(path).parents if str(parent) in made]
        if owners and not _NOT_GENERATED.search(path):
            made[owners[0]].append(path)
    builds = {}
    for folder, paths in made.items():
        if paths or is_compiled(project, folder):
            builds[folder] = _build_of(project, folder, paths)
    return builds


def _has_a_package_manifest(project: Project, folder: str) -> bool:
    pyproject = project.data(folder, "pyproject.toml")
    return project.has(folder, "setup.py") or "build-system" in pyproject or "project" in pyproject


def is_compiled(project: Project, folder: str) -> bool:
    """Whether the package in a folder has compiled modules."""
    if "build" in table(project.data(folder, "pyproject.toml"), "tool", "poetry"):
        return True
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
    prefix = "" if folder == "." else re.escape(f"{folder}/")
    has_a_namespace = project.matching(rf"^{prefix}src/[^/]+/[^/]+/__init__\.py$", "__init__")
    if has_a_namespace and not project.matching(rf"^{prefix}(?!tests?/)[^/]+/__init__\.py$", "__init__"):
        return "src"
    return "."


def _build_of(project: Project, folder: str, made: list[str]) -> Build:
    """Build a wheel, and unpack its compiled modules into the tree. That makes the paths in `made` anew."""
    # As in an isolated build, a module in the tree must not take the place of a build tool's.
    wheel = 'PYTHONPATH= pip wheel --quiet --no-build-isolation --no-deps --no-index --wheel-dir "$TMPDIR/wheel" .'
    unpack = shlex.join(["python3", "-c", _UNPACK, import_root(project, folder)]) + ' "$TMPDIR"/wheel/*.whl'
    ignores = _NEEDS_NO_BUILD
    if _COMPILES_PYTHON.search(_manifests(project, folder)):
        ignores = ""
    elif any(path.endswith(".py") for path in made):
        ignores = _NEEDS_NO_GENERATOR
    return Build(inside(folder, f'{wheel} && {unpack} && rm -r "$TMPDIR/wheel"'), ignores, frozenset(made))


def _manifests(project: Project, folder: str) -> str:
    return project.text(folder, "pyproject.toml") + project.text(folder, "setup.py")
