"""Making a lock file again, with its own tool."""

import posixpath
from dataclasses import dataclass, replace

from git_bob.core.errors import ToolError
from git_bob.core.markdown import code
from git_bob.ecosystems.project import inside
from git_bob.environment.installer import error_in
from git_bob.environment.shell_site import SETUP_SECONDS
from git_bob.sandbox.registries import registry_hosts
from git_bob.workbench import Workbench


@dataclass(frozen=True)
class _Tool:
    """A command that fits a lock file to its manifest, and keeps what versions it can. `package` is on PyPI."""

    command: str
    package: str = ""


_MANIFESTS = (
    *("pyproject.toml", "Pipfile", "pixi.toml", "package.json", "pnpm-workspace.yaml"),
    *("Cargo.toml", "go.mod", "Gemfile", "composer.json"),
)
_NPM = _Tool("npm install --package-lock-only --ignore-scripts --no-audit --no-fund")
_TOOLS = {
    "uv.lock": _Tool("uv lock", "uv"),
    "poetry.lock": _Tool("poetry lock", "poetry"),
    "pdm.lock": _Tool("pdm lock --update-reuse", "pdm"),
    "Pipfile.lock": _Tool("pipenv lock", "pipenv"),
    "pixi.lock": _Tool("pixi lock"),
    "package-lock.json": _NPM,
    "npm-shrinkwrap.json": _NPM,
    "pnpm-lock.yaml": _Tool("pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts"),
    "yarn.lock": _Tool(
        "if grep -q ^__metadata: yarn.lock; then yarn install --mode=update-lockfile; "
        'else yarn install --ignore-scripts --modules-folder "$TMPDIR/modules"; fi'
    ),
    "Cargo.lock": _Tool('CARGO_HOME="$TMPDIR/cargo" cargo update --workspace'),
    "go.sum": _Tool('GOMODCACHE="$TMPDIR/modules" GOFLAGS=-modcacherw go mod tidy'),
    "Gemfile.lock": _Tool("bundle lock"),
    "composer.lock": _Tool("composer update --minimal-changes --no-install --no-scripts"),
}


def is_lock_file(path: str) -> bool:
    """Whether a file is one that a package manager writes."""
    return posixpath.basename(path) in _TOOLS


def is_manifest(path: str) -> bool:
    """Whether a file is one from which a lock file is made."""
    return posixpath.basename(path) in _MANIFESTS or path.endswith(".gemspec")


def make_again(bench: Workbench, path: str) -> None:
    """Fit a lock file in the workspace to its manifest. Raises `ToolError`."""
    folder, name = posixpath.split(path)
    tool = _TOOLS[name]
    failed = f"{code(path)} could not be made again"
    if bench.confinement.obstacle:
        raise ToolError(f"{failed}. {bench.confinement.obstacle}")
    bench.preparer.wait()
    if tool.package:
        problem = bench.programs.provide_for_project(tool.package)
        if problem:
            raise ToolError(f"{failed}, for want of {code(tool.package)}: {code(problem)}")

    with bench.repository.export(bench.workspace.snapshot().tree) as export:
        spec = bench.programs.spec(export)
        # What is installed in the tree is read-only, and the tool would try to bring it up to date.
        mounts = {place: source for place, source in spec.mounts.items() if place.is_absolute()}
        # The model may have written the manifest, and a package manager can run code from it.
        proxy = bench.confinement.open_proxy(registry_hosts())
        spec = replace(spec, mounts=mounts, overlays={}, network=False, proxy=proxy)
        result = bench.shell.run_with(spec, inside(folder or ".", tool.command), SETUP_SECONDS)
        file = export.root / path
        if not result.passed or file.resolve() != file or not file.is_file():
            raise ToolError(f"{failed}. {code(tool.command, 60)} said: {code(error_in(result), 300)}")
        bench.workspace.put(path, file.read_bytes())
