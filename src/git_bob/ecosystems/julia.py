"""Julia, with its standard library's Test."""

import re
import shlex
from pathlib import Path
from typing import Any

from git_bob.ecosystems.base import Build, Setup
from git_bob.ecosystems.project import Project, inside, strings, table
from git_bob.ecosystems.toolchain import NeedsToolchain, in_a_copy

_TEST_PACKAGE = "using Pkg; Pkg.test()"
# Only `Pkg.test` installs what tests need, and compiles it with their options. In a copy, it is given none to run.
_FETCH_FOR_PACKAGE = 'using Pkg; rm("test/runtests.jl"); touch("test/runtests.jl"); Pkg.test()'
# Pkg tests only a project that has a name and a UUID.
_FETCH_FOR_SCRIPTS = "using Pkg; Pkg.instantiate()"
_TEST_SCRIPTS = f'{_FETCH_FOR_SCRIPTS}; include("test/runtests.jl")'

_ARE_STANDARD = "using Pkg; all(Pkg.Types.is_stdlib, Base.UUID.(ARGS)) && print(:standard)"
_EMPTY_REGISTRY = 'name = "Empty"\nuuid = "6b1e0c52-3f0a-4d57-9c41-0d7a5e2b8f13"\n[packages]\n'


class Julia(NeedsToolchain):
    """Projects with a `Project.toml` and `test/runtests.jl`."""

    program = "julia"

    def recognise(self, project: Project) -> bool:
        return bool(_folders(project))

    def provide(self, project: Project, setup: Setup) -> None:
        """Let set-up fill a depot of the job. Later commands read it, and compile into one of their own."""
        # The empty entry at the end stands for the depots that come with Julia.
        setup.set_variable("JULIA_DEPOT_PATH", f"{_depot(setup)}:")
        setup.before_commands('export JULIA_DEPOT_PATH="$TMPDIR/julia:$JULIA_DEPOT_PATH$HOME/.julia:"')

    def install(self, project: Project, setup: Setup) -> None:
        if not setup.has(self.program):
            self.note_absence(setup)
            return
        needed = {uuid for folder in _folders(project) for uuid in _dependencies(project, folder)}
        if setup.ask(shlex.join(["julia", "-e", _ARE_STANDARD, "--", *sorted(needed)])).endswith("standard"):
            _add_empty_registry(setup)
            return
        for folder in _folders(project):
            code = _FETCH_FOR_PACKAGE if _is_package(project, folder) else _FETCH_FOR_SCRIPTS
            setup.run(in_a_copy(inside(folder, _julia(code))))

    def build(self, project: Project, setup: Setup) -> list[Build]:
        """Remove what set-up has compiled of the project itself, so that each side compiles its own.

        Julia notices a changed source file, but not a changed file that the source reads while it is compiled.
        """
        names = {str(project.data(path).get("name")) for path in project.matching(r"(?:^|/)Project\.toml$")}
        compiled = [path for path in _depot(setup).glob("compiled/*/*") if path.name in names]
        if compiled:
            setup.fetch(shlex.join(["rm", "-rf", *map(str, compiled)]))
        return []

    def commands(self, project: Project) -> list[str]:
        commands = []
        for folder in _folders(project):
            code = _TEST_PACKAGE if _is_package(project, folder) else _TEST_SCRIPTS
            commands.append(inside(folder, f"JULIA_PKG_OFFLINE=true {_julia(code)}"))
        return commands


def _folders(project: Project) -> list[str]:
    return [folder for folder in project.folders_with("Project.toml") if project.has(folder, "test/runtests.jl")]


def _is_package(project: Project, folder: str) -> bool:
    return {"name", "uuid"} <= project.data(folder, "Project.toml").keys()


def _dependencies(project: Project, folder: str) -> set[str]:
    """The UUIDs that a project, its tests and the rest of its workspace name, without its own."""
    own = project.data(folder, "Project.toml")
    members = ["test", *strings(table(own, "workspace").get("projects"))]
    named: list[Any] = []
    for data in (own, *(project.data(folder, member, "Project.toml") for member in members)):
        named += [*table(data, "deps").values(), *table(data, "extras").values()]
    return {uuid for uuid in strings(named) if uuid != own.get("uuid") and re.fullmatch(r"[\w-]+", uuid)}


def _add_empty_registry(setup: Setup) -> None:
    """Where it finds no registry, Pkg downloads one, even offline and for the standard library."""
    folder = shlex.quote(str(_depot(setup) / "registries/Empty"))
    setup.fetch(f"mkdir -p {folder} && printf %s {shlex.quote(_EMPTY_REGISTRY)} >{folder}/Registry.toml")


def _depot(setup: Setup) -> Path:
    return setup.folder / "julia"


def _julia(code: str) -> str:
    return shlex.join(["julia", "--project", "-e", code])
