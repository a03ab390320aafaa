"""What a Python project declares that it and its tests need."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from packaging.dependency_groups import resolve_dependency_groups

from git_bob.ecosystems import pixi
from git_bob.ecosystems.project import Project, join, strings, table
from git_bob.ecosystems.python import layout, members, nox, workflows
from git_bob.ecosystems.python.imports import TestImports, companions, imports_of_tests
from git_bob.ecosystems.python.manifests import ini, own_name
from git_bob.ecosystems.python.poetry import requirements_in
from git_bob.ecosystems.python.requirements import constrained, lines_of, listed_in, name_of, parse
from git_bob.ecosystems.python.setup_script import stated_in

_TEST_GROUP = re.compile(r"(?i)(?:unit[-_]?)?test(?:s|ing)?")
_DEVELOPMENT_GROUP = re.compile(r"(?i)dev(?:el|elop|elopment)?")
_QUALIFIER = r"(?:dev(?:el|elop|elopment)?|test(?:s|ing)?|base|common|default)"
_REQUIREMENTS_FILE = re.compile(
    rf"(?:(?:tests?|testing|envs?|ci|\.ci|dev|tools)/)?(?:{_QUALIFIER}[-_.])?req(?:uirement)?s(?:[-_./]{_QUALIFIER})?\.txt"
)


@dataclass
class Needs:
    """What the project in `folder` needs. `name` is its own name, if it is a package.

    `requirements` come from the index. `files` are requirements files, which only pip reads in full. `members` are
    other packages of the same tree, and `extras` and `groups` are those that the tests need.
    """

    folder: str
    name: str = ""
    requirements: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    members: list[str] = field(default_factory=list)
    extras: list[str] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)

    def all_requirements(self, project: Project) -> list[str]:
        """The requirements, with those in the files, and with the limits that constraints set on them."""
        listed = listed_in(project, self.files)
        requirements = [*self.requirements, *listed.requirements]
        return list(dict.fromkeys(requirements + constrained(requirements, listed.constraints)))


@lru_cache(maxsize=layout.MAX_REMEMBERED_TREES)
def needs_of(project: Project) -> list[Needs]:
    """The needs of each Python project in a tree. Reading its tests is slow, so all callers share one result."""
    imports = imports_of_tests(project)
    folders = list(layout.project_folders(project))
    found = []
    for folder in folders:
        needs = _needs_in(project, folder, imports)
        found.append(needs)
        if len(folders) < layout.MAX_PROJECTS:
            folders += [member for member in needs.members if member not in folders]
    return found


def _needs_in(project: Project, folder: str, imports: TestImports) -> Needs:
    pyproject = project.data(folder, "pyproject.toml")
    needs = Needs(folder, own_name(project, folder))
    prefix = "" if folder == "." else f"{folder}/"
    for path in project.matching(rf"^{re.escape(prefix)}.*req.*\.txt$", "req"):
        if _REQUIREMENTS_FILE.fullmatch(path.removeprefix(prefix)):
            needs.files.append(path)

    _add_tox(project, needs)
    _add_pyproject(pyproject, needs)
    _add_poetry(table(pyproject, "tool", "poetry"), needs)
    _add_other_tools(table(pyproject, "tool"), needs)
    _add_setuptools(project, needs)
    pipfile = project.data(folder, "Pipfile")
    needs.requirements += requirements_in(table(pipfile, "packages") | table(pipfile, "dev-packages"))
    if folder == ".":
        needs.requirements += requirements_in(pixi.dependencies(project, "pypi-dependencies"))
        _add_installs(project, workflows.installs_for_tests(project), needs)
    _add_installs(project, nox.installs_for_tests(project.text(folder, "noxfile.py")), needs)
    _add_paths(project, needs)
    _follow_extras(pyproject, needs)
    _add_imported(project, imports, needs)
    _set_members_apart(project, needs)
    needs.requirements = list(dict.fromkeys(filter(parse, needs.requirements)))
    needs.files = [file for file in dict.fromkeys(needs.files) if project.has(file)]
    return needs


def _for_tests(names: Iterable[str]) -> list[str]:
    """The groups or extras that the tests need. `dev` often holds far more, so it counts only where it is alone."""
    names = list(names)
    return list(filter(_TEST_GROUP.fullmatch, names)) or list(filter(_DEVELOPMENT_GROUP.fullmatch, names))


def _add_pyproject(pyproject: dict[str, Any], needs: Needs) -> None:
    extras = table(pyproject, "project", "optional-dependencies")
    groups = table(pyproject, "dependency-groups")
    wanted = _for_tests([*extras, *groups])
    if "pytest" in map(name_of, needs.requirements):
        # tox has said what the tests need.
        wanted = list(filter(_TEST_GROUP.fullmatch, wanted))
    needs.requirements += strings(table(pyproject, "project").get("dependencies"))
    needs.extras += [name for name in extras if name in wanted]
    _add_groups(groups, wanted, needs)
    in_files = table(pyproject, "tool", "setuptools", "dynamic", "dependencies").get("file")
    needs.files += [join(needs.folder, file) for file in strings(in_files) + strings([in_files])]


def _add_groups(groups: dict[str, Any], wanted: list[str], needs: Needs) -> None:
    for name in groups:
        if name in wanted and name not in needs.groups:
            try:
                needs.requirements += resolve_dependency_groups(groups, name)
            except (ExceptionGroup, ValueError, TypeError):
                continue
            needs.groups.append(name)


def _add_poetry(poetry: dict[str, Any], needs: Needs) -> None:
    groups = {name: table(group, "dependencies") for name, group in table(poetry, "group").items()}
    if "dev-dependencies" in poetry:
        groups["dev"] = table(poetry, "dev-dependencies") | groups.get("dev", {})
    needs.requirements += requirements_in(table(poetry, "dependencies"))
    for name in _for_tests(groups):
        needs.requirements += requirements_in(groups[name])
        needs.groups.append(name)


def _add_other_tools(tools: dict[str, Any], needs: Needs) -> None:
    needs.requirements += strings(table(tools, "uv").get("dev-dependencies"))
    pdm = table(tools, "pdm", "dev-dependencies")
    for name in _for_tests(pdm):
        needs.requirements += strings(pdm[name])
    hatch = table(tools, "hatch", "envs")
    for name in _for_tests(hatch) or ["hatch-test", "default"]:
        environment = table(hatch, name)
        needs.requirements += strings(environment.get("dependencies")) + strings(environment.get("extra-dependencies"))
        needs.extras += strings(environment.get("features"))


def _add_setuptools(project: Project, needs: Needs) -> None:
    """What `setup.py` computes is known only once pip has run it. Its plain values and its extras' names are read."""
    settings = ini(project, needs.folder, "setup.cfg")
    script = project.text(needs.folder, "setup.py")
    options = table(settings, "options")
    extras = _extras_of_setuptools(project, needs.folder)
    needs.requirements += lines_of(options.get("install_requires", "")) + lines_of(options.get("tests_require", ""))
    needs.requirements += strings(stated_in(script).get("install_requires"))
    for name in _for_tests(extras):
        needs.requirements += extras[name]
    if "extras_require" in script:
        needs.extras += _for_tests(re.findall(r"""["'](\w+)["']\s*(?::|\]\s*=)""", script))
    for listed in re.findall(r"""tests_require\s*=\s*\[((?:"[^"]*"|'[^']*'|[^]"'])*)\]""", script):
        needs.requirements += [match[2] for match in re.finditer(r"""(["'])(.+?)\1""", listed)]


def _extras_of_setuptools(project: Project, folder: str) -> dict[str, list[str]]:
    in_settings = table(ini(project, folder, "setup.cfg"), "options.extras_require")
    in_script = table(stated_in(project.text(folder, "setup.py")), "extras_require")
    extras = {name: lines_of(text) for name, text in in_settings.items()}
    return extras | {str(name): strings(items) for name, items in in_script.items()}


def _add_tox(project: Project, needs: Needs) -> None:
    """The environment that all of tox's others inherit. Lines for only some of them, as in `py39: x`, are left out."""
    pyproject = project.data(needs.folder, "pyproject.toml")
    in_toml = table(pyproject, "tool", "tox", "env_run_base") or table(
        project.data(needs.folder, "tox.toml"), "env_run_base"
    )
    in_ini = table(ini(project, needs.folder, "tox.ini"), "testenv")

    def values(key: str) -> list[str]:
        return strings(in_toml.get(key)) + lines_of(in_ini.get(key, ""))

    for line in values("deps"):
        file = re.fullmatch(r"-r\s*(?:\{toxinidir\}/)?(\S+)", line)
        if file:
            needs.files.append(join(needs.folder, file[1]))
        else:
            needs.requirements.append(line)
    needs.extras += [name for line in values("extras") if ":" not in line for name in re.findall(r"[\w.-]+", line)]
    _add_groups(table(pyproject, "dependency-groups"), values("dependency_groups"), needs)


def _add_installs(project: Project, installs: workflows.Installs, needs: Needs) -> None:
    needs.files += [join(needs.folder, file) for file in installs.files]
    needs.extras += installs.extras
    pyproject = project.data(needs.folder, "pyproject.toml")
    if installs.has_all_extras:
        needs.extras += table(pyproject, "project", "optional-dependencies")
    _add_groups(table(pyproject, "dependency-groups"), installs.groups, needs)
    declared = set(map(name_of, needs.all_requirements(project)))
    needs.requirements += [text for text in installs.requirements if name_of(text) not in declared]


def _follow_extras(pyproject: dict[str, Any], needs: Needs) -> None:
    """Add what the extras hold. A project may name its own extras as a requirement, as in `widgets[plots]`."""
    declared = {name_of(name): items for name, items in table(pyproject, "project", "optional-dependencies").items()}
    waiting = needs.requirements + [f"{needs.name or 'self'}[{name}]" for name in needs.extras]
    needs.requirements = []
    needs.extras = []
    while waiting:
        text = waiting.pop(0)
        requirement = parse(text)
        if requirement is None or name_of(text) != (needs.name or "self"):
            needs.requirements.append(text)
            continue
        for extra in sorted(requirement.extras - set(needs.extras)):
            needs.extras.append(extra)
            waiting += strings(declared.get(name_of(extra)))


def _add_imported(project: Project, imports: TestImports, needs: Needs) -> None:
    """Add what tests import from the extras and groups that nothing else has asked for."""
    pyproject = project.data(needs.folder, "pyproject.toml")
    extras = list(map(strings, table(pyproject, "project", "optional-dependencies").values()))
    extras += _extras_of_setuptools(project, needs.folder).values()
    groups = map(strings, table(pyproject, "dependency-groups").values())
    imported = imports.requirements([text for items in (*extras, *groups) for text in items])
    known = {needs.name, *map(name_of, needs.all_requirements(project))}
    missing = [text for text in imported if name_of(text) not in known]
    needs.requirements += missing + [text for text in companions(missing, extras) if name_of(text) not in known]


def _add_paths(project: Project, needs: Needs) -> None:
    """Add what requirements files name by its folder, as in `-e .[test]` or `-e libs/core`."""
    for line in listed_in(project, needs.files).requirements:
        folder = members.folder_in(line, project, needs.folder)
        if folder == needs.folder:
            needs.extras += re.findall(r"[\w.-]+", line.partition("[")[2].partition("]")[0])
        elif folder:
            needs.members.append(folder)


def _set_members_apart(project: Project, needs: Needs) -> None:
    """Take out what comes from elsewhere than the index, where the same name may be a stranger's package."""
    elsewhere = members.sources(project, needs.folder)
    named = [elsewhere.get(name_of(text), "") for text in needs.requirements]
    folders = [*needs.members, *named, *members.of_poetry(project, needs.folder)]
    needs.members = [folder for folder in dict.fromkeys(folders) if folder not in ("", needs.folder)]
    needs.requirements = [text for text in needs.requirements if name_of(text) not in elsewhere]
