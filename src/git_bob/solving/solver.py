"""Letting the model make a change, and checking what it made."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

from pydantic import Field

from git_bob.agent.briefing import system_prompt
from git_bob.agent.conversation import Conversation
from git_bob.agent.loop import Agent, Ending, Halted
from git_bob.checks.evidence import Evidence
from git_bob.checks.verdict import Verdict
from git_bob.core.chat import Image
from git_bob.core.errors import ToolError
from git_bob.core.job import Job
from git_bob.core.log import log
from git_bob.core.text import paragraphs, some
from git_bob.formats.files import View
from git_bob.publish import posts
from git_bob.publish.work import Destination, Work
from git_bob.tools.shell import check_command
from git_bob.tools.tool import Tool
from git_bob.tools.toolbox import toolbox
from git_bob.triggers import feedback
from git_bob.triggers.context import brief, workspace_for
from git_bob.triggers.mending import mend_setup
from git_bob.workspace.checking import Checking
from git_bob.workspace.notebooks import Notebooks
from git_bob.workspace.prepare import Preparer

MORE_ROUNDS = 2
MEND = (
    "Mend this, see it pass with `run`, and call finish again. If you cannot, say so in your summary, and call finish "
    "again: the result is then a draft."
)
LOOK_AGAIN = (
    "None of this makes a draft. If it is part of the request or a mistake of yours, mend it. Either way, call finish "
    "again."
)

Title = Annotated[str, Field(description="The commit's subject: imperative, under 70 characters.")]
Summary = Annotated[str, Field(description="For the reviewer, in a few sentences: the cause, the change, any doubt.")]
Verify = Annotated[
    str,
    Field(
        description="Only if the project's checks do not run your new test: a shell command that runs the project's "
        "code, fails without your change and passes with it. It runs on a fresh copy of the commit, with an empty /tmp."
    ),
]


@dataclass(frozen=True)
class Question(Ending):
    """The model needs an answer before it can go on."""

    text: str


class _ChecksFailed(ToolError):
    def __init__(self, message: str, images: tuple[Image, ...]) -> None:
        super().__init__(message)
        self.images = images


class Attempt:
    """One run of the model on a workspace."""

    def __init__(self, job: Job, destination: Destination) -> None:
        self.job, self.destination = job, destination
        self.workspace = workspace_for(job, destination)
        self.checker = Checking(self.workspace)
        self.notebooks = self.workspace.helper(Notebooks)
        self.preparer = self.workspace.helper(Preparer)
        self.preparer.mend = partial(mend_setup, self.checker)
        self.finished: Work | None = None
        self.rounds = 0
        self.advised = False

    def run(self) -> Work:
        """Whatever ends the run, what was done comes back."""
        job, workspace = self.job, self.workspace
        # First, so that a missing key is reported before minutes of set-up.
        log.debug("Working with %s.", job.model.name)
        self.checker.start_on(self.destination.base)
        first = brief(job, workspace, self.destination, self._facts())
        conversation = Conversation(job, system_prompt(job, "solve"), first, self._state)
        tools = [*toolbox(workspace, may_change=True), Tool(self.finish)]
        tools += [Tool(self.ask)] * ("ask" not in job.settings.tools.disable)
        agent = Agent(job, conversation, tools, lambda step: posts.progress(job, step), self._news)
        job.budget.interrupts.hold()
        ending = agent.run()
        if self.finished and not isinstance(ending, Halted | Question):
            return self.finished
        frozen = workspace.freeze()
        unchanged = self.finished and self.finished.frozen.tree == frozen.tree
        # The work was finished, and the model was only asked to take a second look.
        if self.finished and unchanged and isinstance(ending, Halted) and not self.finished.draft:
            return self.finished
        work = Work(workspace, self.checker, frozen, summary=agent.last_words, steps=agent.steps)
        work.halted = ending.reason if isinstance(ending, Halted) else ""
        work.question = ending.text if isinstance(ending, Question) else ""
        work.evidence = self.checker.unchecked(self.destination.base, work.frozen.tree, "The work is unfinished.")
        # The model gave up after a failed round, and what was checked then is still what there is.
        if self.finished and unchanged:
            work.title, work.evidence = self.finished.title, self.finished.evidence
        return work

    def _facts(self) -> list[str]:
        facts = [self.preparer.news()]
        if not self.workspace.no_sandbox and (checks := self.checker.commands()):
            facts.append(f"The project's checks: {'; '.join(f'`{check}`' for check in checks)}")
        if self.destination.branch and self.destination.own:
            facts.append(
                "You are going on with your own earlier work, which is in these files already. Your summary replaces "
                "the earlier one, so describe the whole change. `verify` should fail without all of it."
            )
        return facts

    def _news(self) -> View:
        notebooks = self.notebooks.after_edits()
        return View(paragraphs(self.preparer.news(), notebooks.text), notebooks.images)

    def _state(self) -> str:
        changed = some((change.path for change in self.workspace.freeze().changes), 50)
        return f"Your changes are still in the files: {changed}." if changed else "You have changed no file yet."

    def ask(self, question: str) -> Question | str:
        """Ask the person who made the request, if you cannot go on without their answer. Your work is kept."""
        if not self.job.ask_person:
            return Question(question)
        with self.job.budget.clock(running=False):
            return self.job.ask_person(question) or "No answer was given. Choose the likeliest reading."

    def finish(self, title: Title, summary: Summary, verify: Verify = "") -> Ending:
        """End your work. The program runs the checks, and comes back to you if they need your attention."""
        check_command(verify)
        base, pull = self.destination.base, self.destination.pull
        # What proved the earlier commits of the bot's own pull request must still hold.
        earlier = self.job.marker_of(pull) if pull and self.destination.own else None
        verify = verify or (earlier.facts.get("verify", "") if earlier else "")
        frozen, failed_notebooks = self.notebooks.freeze(base)
        work = Work(self.workspace, self.checker, frozen, title, summary, verify.strip(), Evidence())
        if frozen.tree != self.workspace.store.tree_of(base) or self.notebooks.executions:
            work.evidence = self.checker.gather(base, frozen.tree, work.verify)
        # Finishing twice with the same result says that the model has no more to offer.
        same = self.finished and (self.finished.frozen.tree, self.finished.verify) == (frozen.tree, work.verify)
        self.finished = work
        if not same and self.rounds < MORE_ROUNDS:
            self._object_to(work, failed_notebooks.images)
        return Ending()

    def _object_to(self, work: Work, images: tuple[Image, ...]) -> None:
        """Send the model back to work if the checks fail. Of anything else that it should know, it hears once."""
        advice = "" if self.advised else feedback.advice(work.evidence)
        if work.verdict is Verdict.FAILS:
            facts = paragraphs(feedback.failures(work.evidence), advice)
            what_now = MEND
        elif advice:
            facts, what_now = advice, LOOK_AGAIN
        else:
            return
        self.advised = self.advised or bool(advice)
        self.rounds += 1
        if self.rounds == MORE_ROUNDS:
            what_now += " Your next finish is final."
        missing = "\n".join(
            f"{path} is not in the commit, because {why}." for path, why in work.frozen.withheld.items()
        )
        ran = "The program ran the checks on a fresh copy of your change."
        raise _ChecksFailed(paragraphs(ran, facts, missing[:2000], what_now), images)
