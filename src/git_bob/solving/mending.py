"""Letting the model mend a set-up that the rules could not make."""

from typing import Annotated

from pydantic import Field

from git_bob.agent.briefing import prompt, repository_text, tagged, untrusted
from git_bob.agent.conversation import Conversation
from git_bob.agent.loop import Agent, Ending
from git_bob.checks.results import Run, Status
from git_bob.core.chat import Prompt
from git_bob.core.errors import BobError, Stopped, ToolError
from git_bob.core.log import log
from git_bob.core.text import clip, count, paragraphs, some
from git_bob.tools.browse import list_files, read_file, search
from git_bob.tools.shell import check_command
from git_bob.tools.tool import Tool
from git_bob.workspace.checking import Checking
from git_bob.workspace.prepare import Preparer, Recipe
from git_bob.workspace.workspace import Workspace

MAX_TRIES = 3
MAX_STEPS = 12
MAX_OUTPUT = 4000

Commands = Annotated[list[str], Field(description="All of the set-up, as shell commands in the repository's root.")]
Checks = Annotated[list[str] | None, Field(description="Only if the usual checks are wrong: commands to replace them.")]


def mend_setup(checking: Checking, failures: str) -> None:
    """Give a workspace a better environment, if its tests suffer from the failed set-up and the model finds one."""
    workspace = checking.workspace
    job = workspace.job
    if "try_setup" in job.settings.tools.disable or not workspace.is_confined or not _starts_from_default(workspace):
        return
    runs = checking.runs_on(workspace.origin)
    if not runs or all(map(_loads_whole, runs.values())):
        return
    log.info("The set-up failed, so the model tries to mend it.")
    Mending(workspace, _passed(runs)).run(failures, list(runs))
    # The loop takes a signal for the end of its own work alone.
    if job.budget.interrupts.cancelled:
        raise Stopped(job.budget.interrupts.cancelled)


class Mending:
    """A conversation of its own. Its commands have the network, so it is told nothing of the thread or the change."""

    def __init__(self, workspace: Workspace, passed: set[str]) -> None:
        self.workspace, self.job = workspace, workspace.job
        self.passed = passed
        self.tries = 0

    def run(self, failures: str, checks: list[str]) -> None:
        """Let the model read and try, until a try works or it has had enough."""
        origin = self._new_workspace()
        ran = [step.command for step in self.workspace.helper(Preparer).steps]
        facts = [f"The set-up ran: {ran}", f"The checks: {checks}", f"Tests that pass now: {len(self.passed)}"]
        first = paragraphs(repository_text(origin, facts), tagged("request", untrusted(failures)))
        conversation = Conversation(self.job, prompt("mend", tries=str(MAX_TRIES)), Prompt(first))
        tools = [Tool(function, workspace=origin) for function in (list_files, read_file, search)]
        Agent(self.job, conversation, [*tools, Tool(self.try_setup)], max_steps=MAX_STEPS).run()

    def try_setup(self, commands: Commands, checks: Checks = None) -> Ending:
        """Run set-up commands in a new, empty environment, and then the checks. You are done if more tests pass,
        and all that passed before."""
        if checks and self.job.settings.checks is not None:
            raise ToolError("The maintainers have chosen the checks. Leave `checks` out.")
        if not commands:
            raise ToolError("Name at least one command.")
        for command in [*commands, *(checks or [])]:
            check_command(command)
        self.tries += 1
        notes = list(self.job.notes)
        problem = self._try(Recipe(commands, checks or None))
        if not problem:
            return Ending()
        self.job.notes[:] = notes
        if self.tries == MAX_TRIES:
            return Ending()
        raise ToolError(problem)

    def _try(self, recipe: Recipe) -> str:
        """Give the workspace what a recipe installs, or say why that is no better."""
        trial = self._new_workspace()
        preparer = trial.helper(Preparer)
        preparer.recipe = recipe
        preparer.wait()
        failures = preparer.news()
        if failures:
            return failures
        runs = Checking(trial).runs_on(trial.origin)
        # A command of the model's that reports no single tests may test nothing.
        passed = _passed({command: run for command, run in runs.items() if run.tests or not recipe.checks})
        # A test that the recipe leaves out could no longer show what the change breaks.
        if passed > self.passed:
            self.workspace.helper(Preparer).adopt(preparer)
            return ""
        outputs = [f"`{command}`:\n{clip(run.output, MAX_OUTPUT)}" for command, run in runs.items()]
        problem = f"The set-up ran, but only {count(len(passed), 'test')} passed."
        if self.passed - passed:
            problem += f" These passed before, and must pass still: {some(sorted(self.passed - passed))}."
        return paragraphs(problem, *outputs)

    def _new_workspace(self) -> Workspace:
        """With the origin's history alone, and without the network that the settings may give to checks."""
        origin = self.workspace.origin
        return Workspace(self.job, origin, trusted=origin)


def _starts_from_default(workspace: Workspace) -> bool:
    """Whether set-up ran on a commit of the default branch."""
    origin, default = workspace.origin, workspace.job.rules.commit
    try:
        return origin == default or origin == workspace.store.merge_base(origin, default)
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
