"""Letting the model make a change, and checking what it made."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated

from pydantic import Field

from git_bob.agent.agent import Agent, Hooks, Result
from git_bob.agent.meter import Meter
from git_bob.agent.tool import Tool, ToolFailure, tool
from git_bob.briefing.briefing import Briefing
from git_bob.checks.evidence import Evidence
from git_bob.checks.verdict import Verdict
from git_bob.core.chat import Image, Model, View
from git_bob.core.errors import Stopped
from git_bob.core.markdown import code
from git_bob.core.terminal import Ask
from git_bob.core.text import paragraphs, some
from git_bob.linting.linters import Tidied
from git_bob.publish.proposal import Proposal
from git_bob.solving import feedback
from git_bob.solving.mending import Mender
from git_bob.solving.paperwork import Paperwork
from git_bob.tools.shell import check_command
from git_bob.tools.toolbox import Toolbox
from git_bob.workbench import Workbench

MAX_OBJECTIONS = 2

_MEND = (
    "Mend this, see it pass with `run`, and call finish again. If you cannot, say so in your summary, and call finish "
    "again: the result is then a draft."
)
_LOOK_AGAIN = (
    "None of this makes a draft. If it is part of the request or a mistake of yours, mend it. Either way, call finish "
    "again."
)
_GOING_ON = (
    "You are going on with your own earlier work, which is in these files already. Your summary replaces "
    "the earlier one, so describe the whole change. `verify` should fail without all of it."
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
class Task:
    """What to solve. The result is compared with the commit `base`."""

    briefing: Briefing
    base: str
    # Whether the files hold the bot's own earlier work, and the command that proved it.
    goes_on: bool = False
    earlier_verify: str = ""
    # Whether the request may be only a question.
    may_answer: bool = False
    # The system prompt's part for this kind of task, and more that the model should know.
    prompt: str = "solve"
    facts: Sequence[str] = ()
    paperwork: Paperwork = field(default_factory=Paperwork)
    # Changes to begin with, such as a test that reproduces the bug. A content of None deletes its file.
    given: Mapping[str, bytes | None] = field(default_factory=dict)
    # Takes the place of formatting, as the last step before the checks. Its `ToolError` sends the model back.
    complete: Callable[[], None] | None = None


@dataclass(frozen=True)
class _Question:
    text: str


class Solver:
    """One attempt at a task, on a workbench of its own. `ask_person` reaches somebody at a terminal."""

    def __init__(
        self, model: Model, meter: Meter, bench: Workbench, toolbox: Toolbox, task: Task, ask_person: Ask | None = None
    ) -> None:
        self._model = model
        self._meter = meter
        self._bench = bench
        self._toolbox = toolbox
        self._task = task
        self._ask_person = ask_person
        self._is_set_up = False
        # The result of the last call to `finish`.
        self._finished: Proposal | None = None
        self._objections = 0
        self._has_advised = False
        self._tidied = Tidied()
        self._given_tree = ""

    def solve(self, on_step: Callable[[str], None] = lambda _: None) -> Proposal:
        """Let the model work. Whatever ends the run, what was done comes back, and interrupts are held from then on."""
        # A question needs no checks, and perhaps no set-up.
        if not self._task.may_answer and not self._bench.checks.start_on(self._task.base):
            self._complete_setup()
        self._lay_out_given()
        briefing = self._task.briefing
        message = briefing.message(self._facts())
        hooks = Hooks(on_step, self._before_call, self._news, self._state, self._takes_answer)
        system = briefing.system("request", "solve") if self._task.may_answer else briefing.system(self._task.prompt)
        agent = Agent(self._model, system, self._tools(), meter=self._meter, hooks=hooks)
        self._meter.budget.interrupts.hold()
        result = agent.run(message)
        if isinstance(result.value, Proposal):
            return self._with_circumstances(self._without_given(result.value))
        if result.value is None and not result.halted:
            answer = Proposal(self._bench.commit, self._bench.workspace.snapshot(), summary=result.text, is_answer=True)
            return self._with_circumstances(answer)
        return self._with_circumstances(self._without_given(self._unfinished(result)))

    def check_again(self, proposal: Proposal, base: str, tree: str) -> Proposal:
        """Give a finished proposal the evidence for another pair of trees, as after a rebase."""
        if not proposal.finished:
            return proposal
        try:
            with self._meter.budget.interrupts.allowed():
                evidence = self._bench.evidence(base, tree, proposal.verify)
        except Stopped as stopped:
            return replace(proposal, halted=str(stopped), evidence=Evidence(reason="The checks were interrupted."))
        return self._with_circumstances(replace(proposal, evidence=evidence))

    def verdict_since(self, base: str, proposal: Proposal, tree: str) -> Verdict:
        """Judge a pushed proposal together with the commits before it. After a rebase, `tree` is not its own."""
        others = self._bench.repository.store.changes(proposal.snapshot.tree, tree)
        # Notebooks run among the model's files, which lack those changes.
        if any(change.path.endswith(".ipynb") for change in others):
            return Verdict.UNVERIFIED
        try:
            with self._meter.budget.interrupts.allowed():
                self._bench.notebooks.bring_up_to_date(base)
        except Stopped:
            return Verdict.UNVERIFIED
        return self.check_again(proposal, base, tree).verdict

    @tool(ends=True, required=True)
    def finish(self, title: Title, summary: Summary, verify: Verify = "") -> Proposal:
        """End your work. The program runs the checks, and comes back to you if they need your attention."""
        check_command(verify)
        bench = self._bench
        base = self._task.base
        # What proved the earlier commits of the bot's own pull request must still hold.
        verify = (verify or self._task.earlier_verify).strip()
        if self._task.goes_on:
            self._complete_setup()
        self._complete()
        snapshot, failed_notebooks = bench.notebooks.bring_up_to_date(base)
        evidence = Evidence()
        if snapshot.tree != bench.repository.store.tree_of(base) or bench.notebooks.executions:
            evidence = bench.evidence(base, snapshot.tree, verify)

        last = self._finished
        self._finished = Proposal(bench.commit, snapshot, evidence, title, summary, verify)
        # Finishing twice with the same result says that the model has no more to offer.
        is_repeated = last is not None and (last.snapshot.tree, last.verify) == (snapshot.tree, verify)
        if not is_repeated and self._objections < MAX_OBJECTIONS:
            self._object_to(self._finished, failed_notebooks.images)
        return self._finished

    def ask(self, question: str) -> _Question | str:
        """Ask the person who made the request, if you cannot go on without their answer. Your work is kept."""
        if self._ask_person is None:
            return _Question(question)
        with self._bench.clock.paused():
            return self._ask_person(question) or "No answer was given. Choose the likeliest reading."

    def _tools(self) -> list[Tool]:
        tools = [*self._toolbox.tools(may_write=True), *self._task.paperwork.tools(), Tool.of(self.finish)]
        if "ask" not in self._bench.repository.settings.tools.disable:
            ask = Tool.of(self.ask)
            # In a thread, the answer comes with another job.
            tools.append(replace(ask, traits=replace(ask.traits, ends=self._ask_person is None)))
        return tools

    def _facts(self) -> list[str]:
        facts = [self._bench.preparer.take_news()]
        commands = [] if self._bench.confinement.obstacle else self._bench.checks.commands()
        if commands:
            facts.append("The project's checks: " + "; ".join(f"`{command}`" for command in commands))
        if self._task.goes_on:
            facts.append(_GOING_ON)
        return [*facts, *self._task.facts, *self._task.paperwork.facts()]

    def _lay_out_given(self) -> None:
        workspace = self._bench.workspace
        for path, content in self._task.given.items():
            workspace.put(path, content)
        if self._task.given:
            self._given_tree = workspace.snapshot().tree

    def _without_given(self, proposal: Proposal) -> Proposal:
        """What was given is no work of this run, and alone makes no commit."""
        if proposal.snapshot.tree != self._given_tree:
            return proposal
        tree = self._bench.repository.store.tree_of(proposal.parent)
        return replace(proposal, snapshot=replace(proposal.snapshot, tree=tree, changes=[]))

    def _complete(self) -> None:
        """Do what the program adds to the model's change."""
        if self._task.complete:
            self._task.complete()
            return
        tidied = self._bench.linters.tidy(self._bench.workspace)
        self._tidied = replace(tidied, paths=tuple(dict.fromkeys(self._tidied.paths + tidied.paths)))

    def _takes_answer(self) -> bool:
        """Text alone must not end a run that has changed something, as that change would be lost."""
        if not self._task.may_answer or self._finished:
            return False
        snapshot = self._bench.workspace.snapshot()
        has_changed = bool(snapshot.changes) and snapshot.tree != self._given_tree
        return not (has_changed or snapshot.withheld)

    def _before_call(self, called: Tool) -> None:
        # What set-up makes cannot be changed, so a change waits for it too.
        if called.traits.writes or called.traits.runs:
            self._complete_setup()

    def _complete_setup(self) -> None:
        """Wait for the set-up, and let the model mend one that the rules could not make."""
        if self._is_set_up:
            return
        self._is_set_up = True
        bench = self._bench
        bench.preparer.wait()
        if bench.preparer.errors and bench.repository.settings.setup is None:
            name = self._task.briefing.discussion.request.repository
            with bench.clock.paused():
                Mender(self._model, self._meter, bench, name).mend()

    def _news(self) -> View:
        notebooks = self._bench.notebooks.after_edits()
        instructions = self._task.briefing.folders.news().text
        return View(paragraphs(self._bench.preparer.take_news(), notebooks.text, instructions), notebooks.images)

    def _state(self) -> str:
        changed = some((change.path for change in self._bench.workspace.snapshot().changes), 50)
        state = f"Your changes are still in the files: {changed}." if changed else "You have changed no file yet."
        return paragraphs(state, self._task.briefing.folders.so_far())

    def _advice(self, proposal: Proposal) -> str:
        # A command can change a folder that no tool has named.
        instructions = self._task.briefing.folders.for_paths(change.path for change in proposal.snapshot.changes)
        complaints = feedback.complaints(self._tidied)
        return paragraphs(feedback.advice(proposal.evidence), complaints, self._task.paperwork.reminder(), instructions)

    def _object_to(self, proposal: Proposal, images: tuple[Image, ...]) -> None:
        """Send the model back to work if the checks fail. Of anything else that it should know, it hears once."""
        advice = "" if self._has_advised else self._advice(proposal)
        if proposal.verdict is Verdict.FAILS:
            facts = paragraphs(feedback.failures(proposal.evidence), advice)
            what_now = _MEND
        elif advice:
            facts = advice
            what_now = _LOOK_AGAIN
        else:
            return
        if advice:
            self._has_advised = True
        self._objections += 1
        if self._objections == MAX_OBJECTIONS:
            what_now += " Your next finish is final."
        withheld = proposal.snapshot.withheld
        missing = "\n".join(f"{path} is not in the commit, because {why}." for path, why in withheld.items())
        first = "The program ran the checks on a fresh copy of your change."
        if self._tidied.paths:
            first += f" Before that, the project's formatter changed {some(self._tidied.paths)}."
        raise ToolFailure(paragraphs(first, facts, missing[:2000], what_now), images)

    def _unfinished(self, result: Result) -> Proposal:
        bench = self._bench
        snapshot = bench.workspace.snapshot()
        finished = self._finished
        if finished and finished.snapshot.tree != snapshot.tree:
            finished = None
        # The work was finished, and the model was only asked to take a second look.
        if finished and result.halted and not finished.draft:
            return finished

        question = result.value.text if isinstance(result.value, _Question) else ""
        proposal = Proposal(
            bench.commit, snapshot, summary=result.text, halted=result.halted, question=question, steps=result.steps
        )
        # The model gave up after a failed round, and what was checked then is still what there is.
        if finished:
            return replace(proposal, title=finished.title, evidence=finished.evidence)
        evidence = bench.checks.unchecked(self._task.base, snapshot.tree, "The work is unfinished.")
        return replace(proposal, evidence=evidence)

    def _with_circumstances(self, proposal: Proposal) -> Proposal:
        """Add what a report needs to know about the environment, the notebooks and the paperwork."""
        bench = self._bench
        recipe = bench.preparer.recipe
        paperwork = self._task.paperwork
        unanswered = some(map(code, paperwork.unanswered().values()))
        if unanswered and proposal.finished:
            bench.notes.add(f"Review threads without an answer: {unanswered}.")
        saved_files = {}
        for path, execution in bench.notebooks.executions.items():
            saved_files[path] = [change.path for change in execution.saved if not change.deleted]
        return replace(
            proposal,
            packages=tuple(bench.shell.environment.packages),
            mended_setup=recipe.as_settings() if recipe else "",
            saved_files=saved_files,
            tidied=self._tidied,
            template=paperwork.template(proposal.summary),
            replies=tuple(paperwork.replies.values()),
        )
