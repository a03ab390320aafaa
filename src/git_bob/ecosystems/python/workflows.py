"""What a repository's own CI installs before it runs the tests."""

import re
import shlex
from dataclasses import dataclass, field

from git_bob.ecosystems import linters
from git_bob.ecosystems.project import Project, join, strings, table, workflow_files
from git_bob.ecosystems.python.requirements import name_of, parse

_RUNS_TESTS = re.compile(r"(?m)^(?!.*\binstall\b).*\b(?:pytest|unittest|manage\.py test|make test)\b")
_PIP_INSTALL = re.compile(r"\bpip3? install ([^;&|\n]*)")
_SYNC = re.compile(r"\b(?:uv (?:sync|run)|poetry (?:install|sync)) ([^;&|\n]*)")
_WITH_A_VALUE = {"-c", "--constraint", "-f", "--find-links", "--group", "--only-binary", "--no-binary", "--python"}
# Tools of the CI itself, which no test imports.
_NOT_FOR_TESTS = {
    *("pip", "wheel", "build", "twine", "uv", "poetry", "tox", "tox-gh-actions", "nox", "codecov", "coveralls"),
    *linters.PYTHON,
}


@dataclass
class Installs:
    """Packages by name, requirements files, and extras and dependency groups of the project itself."""

    requirements: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    extras: list[str] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    has_all_extras: bool = False


def installs_for_tests(project: Project) -> Installs:
    """What the first job that runs Python's tests installs. Steps under a condition are left out."""
    installs = Installs()
    script = next(filter(_RUNS_TESTS.search, _scripts(project)), "").replace("\\\n", " ")
    for arguments in _SYNC.findall(script):
        _add_synced(arguments, installs)
    for arguments in _PIP_INSTALL.findall(script):
        add_arguments_of_pip(arguments, installs)
    return installs


def _scripts(project: Project) -> list[str]:
    """The shell text of each job."""
    scripts = []
    files = workflow_files(project)
    for file in sorted(files, key=lambda path: not re.search(r"/(?:tests?|ci|main)\.", path)):
        for job in table(project.data(file), "jobs").values():
            steps = table(job).get("steps")
            if isinstance(steps, list):
                always = [table(step) for step in steps if "if" not in table(step)]
                scripts.append("\n".join(str(step.get("run", "")) for step in always))
    gitlab = project.data(".gitlab-ci.yml")
    shared = strings(gitlab.get("before_script")) + strings(table(gitlab, "default").get("before_script"))
    for job in map(table, gitlab.values()):
        scripts.append("\n".join(shared + strings(job.get("before_script")) + strings(job.get("script"))))
    return scripts


def _add_synced(arguments: str, installs: Installs) -> None:
    """The options of uv and Poetry."""
    if "--all-extras" in arguments.split():
        installs.has_all_extras = True
    installs.extras += re.findall(r"(?<!\S)(?:--extras?|-E)[ =]([\w.-]+)", arguments)
    installs.groups += re.findall(r"--group[ =]([\w.-]+)", arguments)


def add_arguments_of_pip(arguments: str, installs: Installs) -> None:
    """Add what the shell text after `pip install` names."""
    # A name from another index may be a stranger's package on this one.
    if re.search(r"index-url|(?:^|\s)-i\s", arguments):
        return
    try:
        words = shlex.split(re.sub(r"\$\{\{.*?\}\}", "$VALUE", arguments), comments=True)
    except ValueError:
        return
    for previous, word in zip(["", *words], words, strict=False):
        own = re.fullmatch(r"(?:-e)?\./?\[([\w, .-]+)\]", word)
        if previous in ("-r", "--requirement"):
            installs.files.append(join(word))
        elif previous == "--group":
            installs.groups.append(word)
        elif own:
            installs.extras += re.findall(r"[\w.-]+", own[1])
        elif previous not in _WITH_A_VALUE and parse(word) and name_of(word) not in _NOT_FOR_TESTS:
            installs.requirements.append(word)
