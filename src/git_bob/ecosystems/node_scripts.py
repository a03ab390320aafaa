"""What `npm test` does, without its linters."""

import re

from git_bob.ecosystems.project import Project, inside, table

_ANOTHER_SCRIPT = re.compile(r"(?:npm|pnpm|yarn)(?: run(?:-script)?)?(?: -s| --silent)? ([\w:.-]+)")
_LINTER = re.compile(
    r"(?:npx )?(?:eslint|xo|standard|semistandard|jshint|oxlint|biome|prettier|remark|markdownlint|cspell|publint"
    r"|tsd|type-coverage|attw|size-limit|tsc\b.* --noEmit)(?!\S)"
)
_TYPESCRIPT = r"(?<!\.d)(?<!\.test-d)\.[cm]?tsx?$"


def without_linters(project: Project, command: str) -> str:
    """For one of the usual checks of Node, a command that leaves its linters out. Nothing if it has none."""
    for folder in project.folders_with("package.json"):
        if command != inside(folder, "npm test"):
            continue
        steps = _steps("test", table(project.data(folder, "package.json"), "scripts"), ())
        kept = [step for step in steps if not _lints(step, project)]
        if kept and kept != steps:
            return inside(folder, " && ".join(['export PATH="$PWD/node_modules/.bin:$PATH"', *kept]))
    return ""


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
