"""Choosing the version of Node that a project asks for, or that its own CI tests on."""

import re
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from git_bob.core.environ import env
from git_bob.core.markdown import code
from git_bob.ecosystems import conda, npm
from git_bob.ecosystems.base import Setup
from git_bob.ecosystems.project import Project, table, workflow_files

# An older one brings npm 6, which reads no current lock file, and runs no install script in the sandbox.
OLDEST_MAJOR = 16
# Names that move on with time. Each has meant this version or a later one since October 2025.
_MOVING = ("lts/*", "lts", "latest", "current", "node", "stable")
NEWEST_KNOWN_MAJOR = 24
_MAJOR = re.compile(r"v?(\d+)(?:\.[\dx*]+)*")
_MATRIX_KEY = re.compile(r"\$\{\{\s*matrix\.([\w-]+)\s*\}\}")
_RUNS_TESTS = re.compile(r"\b(?:tests?|jest|vitest|mocha|ava|tap)\b")
_ENGINE_OF = "require(process.argv[1]).engines?.node ?? ''"


def provide(project: Project, folder: str, setup: Setup, tools: list[Path]) -> None:
    """Put another Node first on `PATH`, if the machine's does not suit the project, or the manifests of its `tools`."""
    current = setup.ask("node --version").removeprefix("v")
    if not current:
        return
    wanted = _wanted(project, folder, current, setup)
    for manifest in tools:
        wanted = _suiting_a_tool(wanted, manifest, current, setup)
    if not wanted or _major(current) in wanted:
        return
    # A newer one before an older one, on which more tests skip.
    nearest_first = sorted(wanted, key=lambda major: (major < _major(current), abs(major - _major(current))))
    programs = _on_this_machine(nearest_first) or _downloaded(nearest_first[0], setup)
    if programs:
        setup.add_to_path(programs)
    else:
        setup.note(
            f"The project is made for Node {nearest_first[0]}, which could not be had, so it ran on {current}. "
            "Install that version in an earlier step."
        )


def named_majors(project: Project, folder: str) -> set[int]:
    """The major versions that a version manager's file names, or else those of the CI jobs that run tests."""
    names = _pinned(project, folder) or _tested(project)
    majors: set[int] = set()
    for name in names:
        numbered = _MAJOR.fullmatch(name)
        if numbered:
            majors.add(int(numbered[1]))
        elif name in _MOVING:
            majors.update(range(NEWEST_KNOWN_MAJOR, NEWEST_KNOWN_MAJOR + 10))
        else:
            return set()
    return {major for major in majors if major >= OLDEST_MAJOR}


def _wanted(project: Project, folder: str, current: str, setup: Setup) -> set[int]:
    """The major versions that suit. None at all if any does."""
    named = named_majors(project, folder)
    required = table(project.data(folder, "package.json"), "engines").get("node")
    if named or not isinstance(required, str):
        return named
    return _in_range(required, current, setup)


def _suiting_a_tool(wanted: set[int], manifest: Path, current: str, setup: Setup) -> set[int]:
    """The wanted versions on which a package manager runs. If it runs on none of them, its own come first."""
    required = setup.ask(shlex.join(["node", "-p", _ENGINE_OF, str(manifest)]))
    if not required:
        return wanted
    fitting = _in_range(required, current, setup, also=wanted)
    if not fitting:
        return wanted
    if wanted & fitting:
        return wanted & fitting
    if wanted:
        setup.note(f"The project's package manager needs Node {code(required)}, and the project names another.")
    return fitting


def _in_range(required: str, current: str, setup: Setup, also: Iterable[int] = ()) -> set[int]:
    """The major versions that a range allows. That of the machine counts only if its very version does."""
    # The even ones get long support.
    majors = {*range(OLDEST_MAJOR, _major(current) + 10, 2), *also} - {_major(current)}
    others = [f"{major}.99.0" for major in majors]
    fitting = npm.in_range([(version, required) for version in (current, *others)], setup)
    return {_major(version) for version, _ in fitting}


def _pinned(project: Project, folder: str) -> list[str]:
    for place in (folder, "."):
        for file in (".nvmrc", ".node-version"):
            named = re.search(r"(?m)^\s*([^\s#]+)", project.text(place, file))
            if named:
                return [named[1]]
        named = re.search(r"(?m)^node(?:js)?\s+(\S+)", project.text(place, ".tool-versions"))
        if named:
            return [named[1]]
        volta = table(project.data(place, "package.json"), "volta").get("node")
        if volta:
            return [str(volta)]
    return []


def _tested(project: Project) -> list[str]:
    """What `actions/setup-node` is given in the jobs that run tests or git-bob."""
    names = []
    for file in workflow_files(project):
        for job in map(table, table(project.data(file), "jobs").values()):
            steps = [table(step) for step in _as_list(job.get("steps"))]
            is_ours = any("git-bob" in str(step.get("uses")) for step in steps)
            if is_ours or any(_RUNS_TESTS.search(str(step.get("run", ""))) for step in steps):
                names += _versions_in(steps, table(job, "strategy", "matrix"))
    return names


def _versions_in(steps: list[dict[str, Any]], matrix: dict[str, Any]) -> list[str]:
    names: list[str] = []
    for step in steps:
        version = str(table(step, "with").get("node-version", ""))
        key = _MATRIX_KEY.fullmatch(version)
        if key:
            included = [row[key[1]] for row in map(table, _as_list(matrix.get("include"))) if key[1] in row]
            names += map(str, _as_list(matrix.get(key[1])) + included or [version])
        elif version:
            names.append(version)
    return names


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _major(version: str) -> int:
    return int(version.partition(".")[0])


def _on_this_machine(majors: list[int]) -> Path | None:
    """The folder of programs of the first major version that a runner's tool cache or nvm has."""
    tool_cache = Path(env("RUNNER_TOOL_CACHE") or "/opt/hostedtoolcache")
    nvm = Path(env("NVM_DIR") or Path.home() / ".nvm")
    for major in majors:
        found = [*tool_cache.glob(f"node/{major}.*/*/bin/node"), *nvm.glob(f"versions/node/v{major}.*/bin/node")]
        if found:
            return max(found, key=lambda path: list(map(int, re.findall(r"\d+", str(path))))).parent
    return None


def _downloaded(major: int, setup: Setup) -> Path | None:
    prefix = setup.folder / "nodejs"
    if conda.create_from_conda_forge(prefix, f"nodejs={major}", setup):
        return prefix / "bin"
    return None
