"""Setting a workspace up: the configured `setup`, or else the dependencies that are missing."""

import shlex
from pathlib import Path

from git_bob.checks.source.roles import is_python_test
from git_bob.core.log import log
from git_bob.core.text import clip, one_line, some
from git_bob.workspace import dependencies
from git_bob.workspace.packages import SETUP_SECONDS, begin, installed_from_folders, installed_packages
from git_bob.workspace.tree import Tree
from git_bob.workspace.workspace import Workspace


def prepare(workspace: Workspace) -> str:
    """Run the set-up, once. Gives what the model should know about a step that failed."""
    job = workspace.job
    if workspace.prepared or workspace.no_sandbox:
        return ""
    workspace.prepared = True
    with job.budget.clock(running=False):
        configured = job.settings.setup
        # Set-up has the network, so it never runs an outsider's code.
        source = workspace.tree if workspace.trusted == workspace.commit else workspace.export(workspace.trusted)
        commands = configured if configured is not None else _installs(workspace, source)
        roots, failures = [job.checkout], []
        if commands:
            tree = workspace.export(workspace.trusted)
            failures = _set_up(workspace, commands, tree)
            roots.insert(0, tree.root)
        if any(path.endswith(("pyproject.toml", "setup.py")) for path in workspace.tree.paths):
            _import_from_the_tree(workspace, roots)
    return "\n".join(failures)


def _set_up(workspace: Workspace, commands: list[str], tree: Tree) -> list[str]:
    job, environment, failures = workspace.job, workspace.environment, []
    begin(workspace)
    lent = workspace.lent()
    for command in commands:
        log.info("Set-up: %s", one_line(command))
        ran = workspace.run(command, SETUP_SECONDS, tree, preparing=True)
        if not ran.passed:
            log.warning("%s", ran.output)
            failures.append(f"The set-up command `{one_line(command)}` failed:\n{clip(ran.output, 2000)}")
            cure = "Check `setup`" if job.settings.setup else "Name the right commands as `setup`"
            job.note(f"The set-up command `{one_line(command, 80)}` failed. {cure} in `.git-bob.yml`.")
    environment.keep(tree, lent)
    if environment.products:
        made = some(sorted(f"`{place}`" for place in environment.products), 5)
        job.note(f"Set-up made {made} before the change. Unless a check builds it again, it is the old code's.")
    return failures


def _import_from_the_tree(workspace: Workspace, roots: list[Path]) -> None:
    """Else tests would import the old code, which was installed from one of `roots`, whatever the change does."""
    first = []
    for name, sources, compiled in installed_from_folders(workspace):
        places = [path.relative_to(root) for path in map(Path, sources) for root in roots if path.is_relative_to(root)]
        if places and compiled:
            workspace.job.note(
                f"`{name}` is installed as a compiled copy, so checks may test the code as it was before."
            )
        else:
            first += ['"$PWD"' + shlex.quote(f"/{place}") if place.parts else '"$PWD"' for place in places]
    if first:
        workspace.environment.prelude = f'export PYTHONPATH={":".join(first)}"${{PYTHONPATH:+:$PYTHONPATH}}"; '


def _installs(workspace: Workspace, tree: Tree) -> list[str]:
    commands = list(dependencies.other_installs(tree, workspace.lent()))
    needs = dependencies.python_needs(tree)
    runner = ["pytest"] if workspace.job.settings.checks is None and any(map(is_python_test, tree.paths)) else []
    if not (needs.requirements or runner):
        return commands
    python, installed = installed_packages(workspace)
    if not python:
        return commands
    if dependencies.unmet(needs.requirements, installed, python):
        install = shlex.join(["pip", "install", "--quiet", *needs.arguments])
        pins = f" -c <(printf '%s\\n' {shlex.join(needs.pins)})" if needs.pins else ""
        commands.append(install + pins)
    if dependencies.unmet(runner, installed, python):
        commands.append("pip install --quiet pytest")
    return commands
