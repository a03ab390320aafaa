"""Letting the model turn a bug report into a test, and confirming that test."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from git_bob.agent.agent import Agent, Hooks
from git_bob.agent.meter import Meter
from git_bob.agent.tool import Tool, tool
from git_bob.briefing.briefing import Briefing
from git_bob.core.chat import Model, View
from git_bob.core.errors import ToolError
from git_bob.core.text import paragraphs
from git_bob.core.visible import visible
from git_bob.publish.triage import Triage
from git_bob.reproducing.trial import BugTest, Unconfirmed, confirm
from git_bob.tools.shell import check_command
from git_bob.tools.toolbox import Toolbox

MAX_OBJECTIONS = 2

Summary = Annotated[str, Field(description="What the test does, and the likely cause. Without a test: why not.")]
Verify = Annotated[str, Field(description="The shell command that runs your test alone, from the repository's root.")]


class Reproducer:
    """One run of the model. Afterwards, `test` is the confirmed test, if there is one."""

    def __init__(self, model: Model, meter: Meter, toolbox: Toolbox, briefing: Briefing) -> None:
        self._model = model
        self._meter = meter
        self._toolbox = toolbox
        self._briefing = briefing
        self._bench = briefing.bench
        self._objections = 0
        self.test: BugTest | None = None

    def reproduce(self, on_step: Callable[[str], None]) -> Triage:
        """Let the model work. Whatever ends the run, what was done comes back, and interrupts are held from then on."""
        bench = self._bench
        bench.preparer.start(then=lambda: None)
        checks = "; ".join(f"`{command}`" for command in bench.checks.commands())
        message = self._briefing.message([f"The project's checks: {checks}" if checks else ""])
        tools = [*self._toolbox.tools(may_write=True), Tool.of(self.finish), Tool.of(self.ask)]
        hooks = Hooks(on_step, self._before_call, self._news, self._briefing.folders.so_far)
        agent = Agent(self._model, self._briefing.system("reproduce"), tools, meter=self._meter, hooks=hooks)
        self._meter.budget.interrupts.hold()
        result = agent.run(message)
        if isinstance(result.value, Triage):
            return result.value
        return Triage(bench.commit, bench.workspace.snapshot(), result.text, halted=result.halted)

    @tool(ends=True, required=True)
    def finish(self, summary: Summary, verify: Verify = "", title: str = "") -> Triage:
        """End your work. The program runs the test, and comes back to you if it shows nothing."""
        check_command(verify)
        triage = Triage(self._bench.commit, self._bench.workspace.snapshot(), summary)
        if not triage.snapshot.changes:
            return triage
        try:
            self.test = confirm(self._bench, triage.snapshot, verify.strip(), self._report())
        except Unconfirmed as error:
            self._objections += 1
            if self._objections > MAX_OBJECTIONS:
                return replace(triage, objection=error.reason)
            raise ToolError(paragraphs(str(error), "Mend that, and call finish again.")) from error
        return replace(triage, trial=self.test.trial)

    @tool(ends=True)
    def ask(self, question: str) -> Triage:
        """End your work by saying what the reporter must add: a version, an input, the exact error."""
        return Triage(self._bench.commit, self._bench.workspace.snapshot(), question=question)

    def _report(self) -> str:
        """Give all that people have written in the thread."""
        discussion = self._briefing.discussion
        issue = discussion.request.issue
        comments = [post.body for post in discussion.comments if not discussion.marker_of(post)]
        return "\n".join(map(visible, [issue.title, issue.body, *comments]))

    def _before_call(self, called: Tool) -> None:
        if called.traits.writes or called.traits.runs:
            self._bench.preparer.wait()

    def _news(self) -> View:
        return View(paragraphs(self._bench.preparer.take_news(), self._briefing.folders.news().text))
