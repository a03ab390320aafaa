"""What `npm test` does, without its linters."""

import re
from dataclasses import dataclass

from git_bob.ecosystems.project import Project, inside, table

_ANOTHER_SCRIPT = re.compile(r"(?:npm|pnpm|yarn)(?: run(?:-script)?)?(?: -s| --silent)? ([\w:.-]+)")
_LINTER = re.compile(
    r"(?:npx )?(?:eslint|xo|standard|semistandard|jshint|oxlint|biome|prettier|remark|markdownlint|cspell|publint"
    r"|tsd|type-coverage|attw|size-limit|tsc\b.* --noEmit)(?!\S)"
)
_TYPESCRIPT = r"(?<!\.d)(?<!\.test-d)\.[cm]?tsx?$"


@dataclass(frozen=True)
class LintedTests:
    """Two commands for a script that lints before it tests: its steps up to the tests, and all but its linters."""

    linting: str
    testing: str


def linted_tests(project: Project, command: str) -> LintedTests | None:
    """Take one of the usual checks of Node apart, if it starts a linter before its last step."""
    for folder in project.folders_with("package.json"):
        if command != inside(folder, "npm test"):
            continue
        steps = _steps("test", table(project.data(folder, "package.json"), "scripts"), ())
        kept = [step for step in steps if not _lints(step, project)]
        if not kept:
            continue
        before_the_tests = steps[: steps.index(kept[-1])]
        linters = [index for index, step in enumerate(before_the_tests) if step not in kept]
        if linters:
            up_to_the_last_linter = steps[: linters[-1] + 1]
            return LintedTests(_command(folder, up_to_the_last_linter), _command(folder, kept))
    return None


def _command(folder: str, steps: list[str]) -> str:
    return inside(folder, " && ".join(['export PATH="$PWD/node_modules/.bin:$PATH"', *steps]))


def _steps(name: str, scripts: dict[str, object], outer: tuple[str, ...]) -> list[str]:
    """The commands of a script in their order. `outer` are the scripts that have started this one."""
    steps = []
    for script in (f"pre{name}", name, f"post{name}"):
        for step in map(str.strip, str(scripts.get(script, "")).split("&&")):
            another = _ANOTHER_SCRIPT.fullmatch(step)
            if another and another[1] in scripts and another[1] not in (name, *outer):
                steps += _steps(another[1], scripts, (name, *outer))
            elif step:
                steps.append(step)
    return steps


def _lints(step: str, project: Project) -> bool:
    if re.search(r"[;|]", step):
        return False
    # Where all code is JavaScript, `tsc` builds nothing that a test runs.
    if step.split()[0] == "tsc" and not project.matching(_TYPESCRIPT, "ts"):
        return True
    return _LINTER.match(step) is not None
