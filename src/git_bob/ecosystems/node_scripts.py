"""What `npm test` does, without its linters."""

import re
from dataclasses import dataclass

from git_bob.ecosystems import linters, npm
from git_bob.ecosystems.project import Project, inside

# The further ones check types or the package. No later step needs what they do.
_LINTERS = linters.NODE | {"attw", "publint", "size-limit", "tsd", "type-coverage"}
_LINTER = re.compile(rf"(?:npx )?(?:{'|'.join(_LINTERS)}|tsc (?:.* )?--noEmit)(?!\S)")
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
        steps = _steps("test", npm.scripts_of(project.text(folder, "package.json")), ())
        kept = [step for step in steps if not _lints(step, project)]
        if not kept:
            continue
        before_the_tests = steps[: steps.index(kept[-1])]
        linting = [index for index, step in enumerate(before_the_tests) if step not in kept]
        if linting:
            up_to_the_last_linter = steps[: linting[-1] + 1]
            return LintedTests(_command(folder, up_to_the_last_linter), _command(folder, kept))
    return None


def _command(folder: str, steps: list[str]) -> str:
    return inside(folder, " && ".join([npm.EXPORT_PATH, *steps]))


def _steps(name: str, scripts: dict[str, str], outer: tuple[str, ...]) -> list[str]:
    """The commands of a script in their order. `outer` are the scripts that have started this one."""
    steps = []
    for script in npm.with_hooks(name):
        for step in map(str.strip, scripts.get(script, "").split("&&")):
            called = _script_called_by(step)
            if called in scripts and called not in (name, *outer):
                steps += _steps(called, scripts, (name, *outer))
            elif step:
                steps.append(step)
    return steps


def _script_called_by(step: str) -> str | None:
    """The script that a step only calls. With arguments or other options, the call does more than the script says."""
    call = npm.SCRIPT_CALL.fullmatch(step)
    if call and call["options"].strip() in ("", "-s", "--silent"):
        return call["name"]
    return None


def _lints(step: str, project: Project) -> bool:
    if re.search(r"[;|]", step):
        return False
    # Where all code is JavaScript, `tsc` builds nothing that a test runs.
    if step.split()[0] == "tsc" and not project.matching(_TYPESCRIPT, "ts"):
        return True
    return _LINTER.match(step) is not None
