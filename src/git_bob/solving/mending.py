"""Letting the model mend a set-up that the rules could not make."""

from typing import Annotated

from pydantic import Field

from git_bob.agent.agent import Agent
from git_bob.agent.meter import Meter
from git_bob.agent.tool import Tool, tool
from git_bob.briefing.repository import prompt, repository_text
from git_bob.briefing.tags import tagged, untrusted
from git_bob.checks.results import Run, Status
from git_bob.core.chat import Model
from git_bob.core.errors import BobError, ToolError
from git_bob.core.log import log
from git_bob.core.markdown import code
from git_bob.core.text import clip, count, one_line, paragraphs, some
from git_bob.environment.installer import error_in
from git_bob.environment.preparer import Recipe
from git_bob.tools.browse import list_files, read_file, search
from git_bob.tools.shell import check_command
from git_bob.workbench import Workbench

MAX_TRIES = 3
MAX_STEPS = 12
MAX_OUTPUT = 4000
MAX_COMMAND = 300

Commands = Annotated[list[str], Field(description="All of the set-up, as shell commands in the repository's root.")]
Checks = Annotated[list[str] | None, Field(description="Only if the usual checks are wrong: commands to replace them.")]


class Mender:
    """A conversation of its own. Its commands have the network, so it is told nothing of the thread or the change."""

    def __init__(self, model: Model, meter: Meter, bench: Workbench, repository_name: str) -> None:
        self._model = model
        self._meter = meter
        self._bench = bench
        self._name = repository_name
        self._settings = bench.repository.settings
        self._passed: set[str] = set()
        self._tries = 0

    def mend(self) -> None:
        """Give the workbench a better environment, if its tests suffer from the set-up and the model finds one."""
        bench = self._bench
        if "try_setup" in self._settings.tools.disable or not bench.confinement.is_confined:
            return
        if not self._starts_from_default():
            return
        runs = bench.checks.runs_on(bench.preparer.origin)
        if all(map(_loads_whole, runs.values())):
            return
        log.info("The set-up failed, so the model tries to mend it.")
        self._passed = _passed(runs)

        origin = bench.trial()
        facts = [
            f"The set-up ran: {[one_line(command, MAX_COMMAND) for command in bench.preparer.commands_run]}",
            f"The checks: {list(runs)}",
            f"Tests that pass now: {len(self._passed)}",
        ]
        outline = repository_text(self._name, origin.workspace.tree.paths, origin.confinement, facts)
        given = {"workspace": origin.workspace, "notes": origin.notes}
        tools = [Tool.of(function, given=given) for function in (list_files, read_file, search)]
        tools.append(Tool.of(self.try_setup))
        agent = Agent(self._model, prompt("mend", tries=str(MAX_TRIES)), tools, meter=self._meter, max_steps=MAX_STEPS)
        agent.run(paragraphs(outline, tagged("request", untrusted(bench.preparer.errors))))

    @tool(ends=True)
    def try_setup(self, commands: Commands, checks: Checks = None) -> None:
        """Run set-up commands in a new, empty environment, and then the checks. You are done if more tests pass,
        and all that passed before."""
        if checks and self._settings.checks is not None:
            raise ToolError("The maintainers have chosen the checks. Leave `checks` out.")
        if not commands:
            raise ToolError("Name at least one command.")
        for command in [*commands, *(checks or [])]:
            check_command(command)
        self._tries += 1
        earlier_notes = len(self._bench.notes)
        problem = self._try(Recipe(commands, checks or None))
        if problem:
            self._bench.notes.keep_first(earlier_notes)
            if self._tries < MAX_TRIES:
                raise ToolError(problem)

    def _try(self, recipe: Recipe) -> str:
        """Give the workbench what a recipe installs, or say why that is no better."""
        trial = self._bench.trial(recipe)
        trial.preparer.wait()
        if trial.preparer.errors:
            return trial.preparer.errors
        runs = trial.checks.runs_on(trial.commit)
        # A command of the model's that reports no single tests may test nothing.
        passed = _passed({command: run for command, run in runs.items() if run.tests or not recipe.checks})
        # A test that the recipe leaves out could no longer show what the change breaks.
        if passed > self._passed:
            self._restate_failures()
            self._bench.preparer.adopt(trial.preparer)
            return ""
        outputs = [f"`{command}`:\n{clip(run.output, MAX_OUTPUT)}" for command, run in runs.items()]
        problem = f"The set-up ran, but only {count(len(passed), 'test')} passed."
        if self._passed - passed:
            problem += f" These passed before, and must pass still: {some(sorted(self._passed - passed))}."
        return paragraphs(problem, *outputs)

    def _restate_failures(self) -> None:
        """Let the report say what failed without asking for a `setup`, since it gives the one that works."""
        preparation = self._bench.preparer.preparation
        assert preparation is not None
        for step in preparation.failures:
            self._bench.notes.withdraw(f"The set-up command {code(step.command, 80)}")
            cause = code(error_in(step.result), 300)
            self._bench.notes.add(f"The usual set-up failed at {code(step.command, 80)}: {cause}")

    def _starts_from_default(self) -> bool:
        """Say whether set-up ran on a commit of the default branch."""
        repository = self._bench.repository
        origin = self._bench.preparer.origin
        try:
            return origin in (repository.rules.commit, repository.store.merge_base(origin, repository.rules.commit))
        except BobError:
            return False


def _passed(runs: dict[str, Run]) -> set[str]:
    """The names of the tests that passed. A command that reports none counts as one."""
    passed: set[str] = set()
    for command, run in runs.items():
        if run.results:
            passed.update(map(str, run.having(Status.PASSED)))
        elif run.own.passed:
            passed.add(command)
    return passed


def _loads_whole(run: Run) -> bool:
    """Whether a check has passing tests and no file that failed to load, or has no single tests and passes."""
    if not run.results:
        return run.own.passed
    unloaded = [result for result in run.results.values() if result.group and result.failed]
    return bool(run.having(Status.PASSED)) and not unloaded
